// A paginated fork, and the file that a revert starts, contain no copy of the earlier turns: they refer to a base.
import fs from "node:fs";
import path from "node:path";
import { SourceFile } from "../../files/source-file.ts";
import { createObjectShape } from "../../json/shape.ts";
import { getNumber, getText } from "../../json/values.ts";
import type { Content } from "../../model/content.ts";
import type { Message } from "../../model/message.ts";
import { forEachLine, type Line } from "../lines.ts";
import { parseRolloutName, ROLLOUT_TREES } from "./locations.ts";
import { readMessages } from "./messages.ts";

const BASE_SHAPE = createObjectShape([], {
  payload: createObjectShape([], { history_base: createObjectShape(["thread_id", "end_byte_offset"]) }),
});

/** Maps each `rolloutId` in `home` to its file. Of two forms, the plain one takes precedence. */
export async function listRolloutPaths(home: string): Promise<Map<string | undefined, string>> {
  const listTree = async (tree: string): Promise<string[]> =>
    (await fs.promises.readdir(tree, { recursive: true }).catch(() => [])).map(name => path.join(tree, name));
  const files = (await Promise.all(ROLLOUT_TREES.map(tree => listTree(path.join(home, tree))))).flat();
  return new Map(
    files
      .sort()
      .reverse()
      .map(file => [parseRolloutName(file)?.rolloutId, file]),
  );
}

async function readBase(content: Content): Promise<{ rolloutId: string; endOffset: number }> {
  const base = { rolloutId: "", endOffset: 0 };
  const visit = ({ scanner: { bytes }, root }: Line): boolean => {
    const span = root?.get("payload")?.get("history_base");
    base.rolloutId = getText(bytes, span?.get("thread_id"));
    base.endOffset = getNumber(bytes, span?.get("end_byte_offset"));
    return false;
  };
  await using reader = content.open();
  await forEachLine(reader, { shape: BASE_SHAPE, visit });
  return base;
}

/** Yields the messages that precede those of `content`. A missing base yields none, and the scan reports it as damage. */
export async function* readInheritedMessages(
  content: Content,
  home: string,
  unvisited?: Map<string | undefined, string>,
): AsyncGenerator<Message> {
  const { rolloutId, endOffset } = await readBase(content);
  if (!rolloutId) return;
  unvisited ??= await listRolloutPaths(home);
  const file = unvisited.get(rolloutId);
  if (!file) return;
  unvisited.delete(rolloutId);
  await using base = new SourceFile(file);
  yield* readInheritedMessages(base, home, unvisited);
  for await (const message of readMessages(base)) {
    if (message.position.offset >= endOffset) return;
    yield message;
  }
}
