// Finds the blobs and the copies of sessions that omp no longer needs. Any read error rejects.
import fs from "node:fs";
import path from "node:path";
import { drainSource } from "../../files/byte-cursor.ts";
import { Digest } from "../../files/digest.ts";
import { readIfExists } from "../../files/errors.ts";
import { listPaths } from "../../files/paths.ts";
import { SourceFile } from "../../files/source-file.ts";
import type { StaleFile, StaleFileQuery } from "../../model/agent.ts";
import type { ProgressCallback } from "../../model/content.ts";
import { getArtifactDirectory } from "../archive-paths.ts";
import { BlobCollector } from "./blobs.ts";
import { getKnownDirectories, getStateDirectories, hasAgentLayout, TRANSCRIPT_TREES } from "./locations.ts";

const BLOB_NAME = /^([0-9a-f]{64})(\.\w+)?$/;
const COPY_NAME = /^(?:(.+\.jsonl)\.[^.]+\.bak|\.(.+\.jsonl)\.[^.]+\.tmp)$/;

/** Follows symbolic links, and enters each real directory once. */
function* listTree(root: string, visited: Set<string>): Generator<string> {
  const realPath = readIfExists(() => fs.realpathSync.native(root));
  if (!realPath || visited.has(realPath)) return;
  visited.add(realPath);
  const stat = fs.statSync(realPath);
  if (stat.isFile()) yield realPath;
  if (stat.isDirectory()) for (const child of listPaths(realPath)) yield* listTree(child, visited);
}

/** The transcripts outside the agent directory that omp has recorded, with their artifacts. */
function listRegisteredSessions({ agentDirectory, environment }: StaleFileQuery): string[] {
  const readRecords = (name: string): string[][] =>
    getStateDirectories(name, [agentDirectory], environment)
      .flatMap(listPaths)
      .map(file => fs.readFileSync(file, "utf8").trim().split("\n"));
  const sessions = [
    ...readRecords("custom-session-files").map(([file]) => file),
    ...readRecords("terminal-sessions").map(([workingDirectory, file]) => file && path.resolve(workingDirectory, file)),
  ];
  return sessions.flatMap(file => (file ? [file, getArtifactDirectory(file)] : []));
}

async function readContent(
  file: string,
  onChunk: (bytes: Buffer) => void,
  onProgress: ProgressCallback,
): Promise<void> {
  await using source = new SourceFile(file);
  await drainSource(source.open(onProgress), onChunk);
}

async function findUnreferencedBlobs(query: StaleFileQuery, onProgress: ProgressCallback): Promise<string[]> {
  const { agentDirectory, addedDirectories, idleBeforeMs, environment } = query;
  const forms = Map.groupBy(
    listPaths(path.join(agentDirectory, "blobs")),
    file => BLOB_NAME.exec(path.basename(file))?.[1],
  );
  const idle = [...forms].filter(
    ([hash, files]) => hash && files.every(file => fs.lstatSync(file).mtimeMs <= idleBeforeMs),
  );
  if (idle.length === 0) return [];
  const registered = listRegisteredSessions(query);
  const directories = [agentDirectory, ...getKnownDirectories(environment), ...addedDirectories].flatMap(directory =>
    hasAgentLayout(directory) ? TRANSCRIPT_TREES.map(tree => path.join(directory, tree)) : directory,
  );
  const references = new BlobCollector(agentDirectory, environment);
  const visited = new Set<string>();
  for (const root of [...registered, ...directories]) {
    for (const file of listTree(root, visited)) {
      const mayRefer = /\.(jsonl|gz|bak|tmp)$/.test(file) || (registered.includes(root) && fs.statSync(root).isFile());
      if (mayRefer) await readContent(file, bytes => references.update(bytes), onProgress);
    }
  }
  return idle.flatMap(([hash = "", files]) => (references.hashes.has(hash) ? [] : files));
}

async function isPrefix(copy: string, transcript: string, onProgress: ProgressCallback): Promise<boolean> {
  const digests = [copy, transcript].map(() => new Digest({ end: fs.statSync(copy).size, sha256: true }));
  await readContent(copy, digests[0].update, onProgress);
  await readContent(transcript, digests[1].update, onProgress);
  return digests[0].sha256 === digests[1].sha256;
}

async function findRedundantCopies(
  { agentDirectory, idleBeforeMs }: StaleFileQuery,
  onProgress: ProgressCallback,
): Promise<string[]> {
  const projects = listPaths(path.join(agentDirectory, TRANSCRIPT_TREES[0]));
  const dead: string[] = [];
  for (const file of projects.flatMap(listPaths)) {
    const [, backupOf, tempOf] = COPY_NAME.exec(path.basename(file)) ?? [];
    const transcript = (backupOf ?? tempOf) && path.join(path.dirname(file), backupOf ?? tempOf);
    if (!transcript || !fs.existsSync(transcript) || fs.lstatSync(file).mtimeMs > idleBeforeMs) continue;
    if (await isPrefix(file, transcript, onProgress)) dead.push(file);
  }
  return dead;
}

export async function findStaleFiles(query: StaleFileQuery, onProgress: ProgressCallback): Promise<StaleFile[]> {
  return [
    ...(await findUnreferencedBlobs(query, onProgress)).map(file => ({ path: file, kind: "blob" }) as const),
    ...(await findRedundantCopies(query, onProgress)).map(file => ({ path: file, kind: "backup" }) as const),
  ];
}
