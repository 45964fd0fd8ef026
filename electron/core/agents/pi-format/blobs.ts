import fs from "node:fs";
import path from "node:path";
import type { Environment, ReferenceCollector } from "../../model/agent.ts";
import { getOmpDirectories } from "./locations.ts";

const REFERENCE = /^blob:sha256:([0-9a-f]{64})$/i;
const REFERENCE_LENGTH = "blob:sha256:".length + 64;
/** It has no letter, so it matches in any case. A backward search probes for its last byte, which base64 lacks. */
const NEEDLE = Buffer.from("256:");
const NEEDLE_OFFSET = "blob:sha".length;

/** Finds the blobs that transcript bytes name as `blob:sha256:<hex>`, in any letter case. */
export class BlobCollector implements ReferenceCollector {
  readonly hashes = new Set<string>();
  readonly #agentDirectory: string;
  readonly #environment: Environment;
  /** The end of the previous chunks, for a reference that spans two. */
  #overlap = Buffer.alloc(0);

  constructor(agentDirectory: string, environment: Environment) {
    this.#agentDirectory = agentDirectory;
    this.#environment = environment;
  }

  update(bytes: Buffer): void {
    const boundary = Buffer.concat([this.#overlap, bytes.subarray(0, REFERENCE_LENGTH)]);
    this.#search(boundary);
    this.#search(bytes);
    this.#overlap = Buffer.from((bytes.length > REFERENCE_LENGTH ? bytes : boundary).subarray(-REFERENCE_LENGTH));
  }

  /** A transcript outside an agent directory uses the blobs of the omp that wrote it. */
  getPaths(): string[] {
    if (this.hashes.size === 0) return [];
    const directories = [this.#agentDirectory, ...getOmpDirectories(this.#environment)];
    return [...this.hashes].flatMap(
      hash => directories.map(directory => path.join(directory, "blobs", hash)).find(file => fs.existsSync(file)) ?? [],
    );
  }

  #search(bytes: Buffer): void {
    for (let index = bytes.lastIndexOf(NEEDLE); index >= NEEDLE_OFFSET; index = bytes.lastIndexOf(NEEDLE, index - 1)) {
      const start = index - NEEDLE_OFFSET;
      const hash = REFERENCE.exec(bytes.toString("latin1", start, start + REFERENCE_LENGTH))?.[1];
      if (hash) this.hashes.add(hash.toLowerCase());
    }
  }
}
