// The undo entry of a strip. Its first section is a compressed stream with, for each cut, three 6-byte counts (bytes
// kept before it, bytes inserted, bytes removed) and then the removed bytes. Each further section is one of `files`.
import * as z from "zod/mini";

const COUNT_BYTES = 6;
export const CUT_HEADER_BYTES = COUNT_BYTES * 3;

/** A CRC-32, or for the original in version 1 a SHA-256. */
const contentSum = z.object({ length: z.number(), checksum: z.optional(z.number()), sha256: z.optional(z.string()) });

export const stripDetails = z.object({
  /** The sums leave out this many leading bytes, which the agent may overwrite. */
  prefixLength: z._default(z.number(), 0),
  original: contentSum,
  stripped: contentSum,
  /** The shared files that the removed bytes refer to, relative to the agent directory. */
  files: z._default(z.array(z.object({ path: z.string() })), []),
});

export type StripDetails = z.infer<typeof stripDetails>;

export function writeCutHeader(header: Buffer, keptBytes: number, insertedBytes: number, removedBytes: number): Buffer {
  header.writeUIntLE(keptBytes, 0, COUNT_BYTES);
  header.writeUIntLE(insertedBytes, COUNT_BYTES, COUNT_BYTES);
  header.writeUIntLE(removedBytes, COUNT_BYTES * 2, COUNT_BYTES);
  return header;
}

export const readCutHeader = (header: Buffer): Record<"keptBytes" | "insertedBytes" | "removedBytes", number> => ({
  keptBytes: header.readUIntLE(0, COUNT_BYTES),
  insertedBytes: header.readUIntLE(COUNT_BYTES, COUNT_BYTES),
  removedBytes: header.readUIntLE(COUNT_BYTES * 2, COUNT_BYTES),
});
