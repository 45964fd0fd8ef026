import { pipeline } from "node:stream/promises";
import { resolveSession } from "../core/app/find-sessions.ts";
import { getErrorCode, toSkipReason } from "../core/files/errors.ts";
import type { Session } from "../core/model/session.ts";
import { formatConversation, readConversation } from "../core/reader/conversation/markdown.ts";
import { getTranscriptSource, type TranscriptSource } from "../core/reader/source.ts";
import { type CommonOptions, getDirectoryArguments, openServices } from "./context.ts";
import { escapeControls, toJson } from "./output.ts";

/** Keeps line breaks and tabs. */
async function* formatText(source: TranscriptSource): AsyncGenerator<string> {
  for await (const text of formatConversation(source))
    yield text.replaceAll("\r\n", "\n").replace(/[^\n\t]+/g, escapeControls);
}

/** The output remains valid JSON if a read fails part way: it then ends with an `error` field. */
async function* formatJson({ summary }: Session, source: TranscriptSource): AsyncGenerator<string> {
  const { location, title, damage } = source;
  const fields = Object.entries({ id: summary.sessionId, agent: location.agent, title, ...(damage && { damage }) });
  yield `{${fields.map(([key, value]) => `"${key}":${toJson(value)},`).join("")}"messages":[`;
  let separator = "";
  try {
    for await (const { role, text } of readConversation(source)) {
      yield separator + toJson({ role, text });
      separator = ",";
    }
    yield "]}\n";
  } catch (error) {
    if (getErrorCode(error) === "EPIPE") return;
    process.exitCode = 1;
    yield `],"error":${toJson(toSkipReason(error).message)}}\n`;
  }
}

export async function runShowCommand(argument: string, options: CommonOptions): Promise<void> {
  await using services = await openServices();
  const session = await resolveSession(argument, services, getDirectoryArguments(options));
  const source = getTranscriptSource(session, services.environment);
  try {
    await pipeline(options.json ? formatJson(session, source) : formatText(source), process.stdout, { end: false });
  } catch (error) {
    if (getErrorCode(error) !== "EPIPE") throw new Error(`${session.path}: ${toSkipReason(error).message}`);
  }
}
