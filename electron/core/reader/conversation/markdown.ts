// Writes a conversation as Markdown, for `ballast show` and Export as Markdown.
import fs from "node:fs";
import { AGENTS } from "../../agents/registry.ts";
import { getRealPath } from "../../files/paths.ts";
import { TempFile } from "../../files/temp-file.ts";
import type { Message } from "../../model/message.ts";
import { openContent } from "../../sessions/open-content.ts";
import { getStoredPath } from "../../sessions/session.ts";
import { readMessages, type TranscriptSource } from "../source.ts";
import { toSingleLine } from "./tool-summary.ts";

/** Yields every message in full. Throws, instead of ending without one, for a file that is no transcript. */
export async function* readConversation(source: TranscriptSource): AsyncGenerator<Message> {
  await using content = await openContent(source.location);
  const { agent, agentDirectory } = source.location;
  yield* AGENTS[agent].readInheritedMessages?.(content, agentDirectory) ?? [];
  let isEmpty = true;
  for await (const message of readMessages(source, content)) {
    isEmpty = false;
    yield message;
  }
  if (isEmpty && source.scanError) throw new Error(source.scanError);
}

function formatCodeBlock(text: string): string {
  const longestRun = text.matchAll(/`{3,}/g).reduce((length, [run]) => Math.max(length, run.length), 2);
  const fence = "`".repeat(longestRun + 1);
  return `${fence}\n${text.trimEnd()}\n${fence}`;
}

/** A code block that a message leaves open would otherwise include the messages after it. */
function closeCodeBlock(text: string): string {
  let openFence = "";
  for (const [, fence, info] of text.matchAll(/^ {0,3}(`{3,}(?!.*`)|~{3,})(.*)/gm)) {
    if (!openFence) openFence = fence;
    else if (fence.startsWith(openFence) && !info.trim()) openFence = "";
  }
  return openFence ? `${text.trimEnd()}\n${openFence}` : text.trimEnd();
}

const formatQuote = (label: string, text: string): string =>
  `> **${label}**${text && `\n>\n> ${text.trimEnd().replaceAll("\n", "\n> ")}`}`;

function formatMessage({ role, text, tool, isCompaction }: Message): string {
  if (role === "reasoning") return formatQuote("Reasoning", text);
  if (role === "notice") return formatQuote(isCompaction ? "Compaction" : "Notice", text);
  if (!tool) return closeCodeBlock(text);
  const label = tool.type === "call" ? "Tool call" : tool.isError ? "Tool error" : "Tool result";
  return `**${label}**${tool.name ? `: ${toSingleLine(tool.name)}` : ""}\n\n${formatCodeBlock(text)}`;
}

export async function* formatConversation(source: TranscriptSource): AsyncGenerator<string> {
  let pending = `# ${source.title}\n${source.damage ? `\n${formatQuote("Damaged", source.damage)}\n` : ""}`;
  let speaker = "";
  for await (const message of readConversation(source)) {
    const nextSpeaker = message.role === "user" ? "User" : "Assistant";
    if (message.role === "user" || (message.role !== "notice" && nextSpeaker !== speaker)) {
      speaker = nextSpeaker;
      pending += `\n## ${speaker}\n`;
    }
    const images = (message.images ?? []).map(() => "*(image)*");
    yield `${pending}\n${[formatMessage(message), ...images].filter(Boolean).join("\n\n")}\n`;
    pending = "";
  }
  yield pending;
}

/** A worker task. Only its owner can read `target`, which is replaced once the export is complete. */
export async function exportMarkdown({ source, target }: { source: TranscriptSource; target: string }): Promise<void> {
  if (getRealPath(target) === getRealPath(getStoredPath(source.location)))
    throw new Error(`${target} is the session itself. Choose another name.`);
  using file = new TempFile(target);
  for await (const text of formatConversation(source)) fs.writeFileSync(file.fd, text);
  file.renameOver(target);
}
