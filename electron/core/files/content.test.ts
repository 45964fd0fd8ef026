import { randomBytes } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { createScratchDirectory, writeIdleFile } from "../../testing/transcripts.ts";
import { ByteCursor } from "./byte-cursor.ts";
import { FAST_ZSTD, FRAMED_ZSTD, GZIP, MAX_SYNC_BYTES as LIMIT, ZSTD } from "./codecs.ts";
import { ContentReader } from "./content-reader.ts";
import { ContentWriter } from "./content-writer.ts";
import { SourceFile } from "./source-file.ts";

/** Its period is odd, so misplaced bytes are detected. */
const createContent = length => Buffer.alloc(length, randomBytes(1_001));

async function readAll(source) {
  await using cursor = new ByteCursor(source);
  return await cursor.readBytes(LIMIT * 2);
}

async function readFile(name, ...parts) {
  await using source = new SourceFile(writeIdleFile(Buffer.concat(parts), path.join(createScratchDirectory(), name)));
  return await readAll(source.open());
}

const readGzip = bytes => readFile("a.jsonl.gz", bytes);
const readZstd = (...parts) => readFile("a.jsonl.zst", ...parts);

test.each([0, 1, LIMIT / 2, LIMIT / 2 + 1, LIMIT, LIMIT + 1])(
  "%d bytes round-trip through each codec, from an offset and twice",
  async length => {
    const content = createContent(length);
    for (const codec of [FAST_ZSTD, ZSTD, FRAMED_ZSTD, GZIP]) {
      await using file = await fs.promises.open(path.join(createScratchDirectory(), "encoded"), "w+");
      await file.write("prefix");
      await using writer = new ContentWriter(file.fd, codec);
      await writer.write(content);
      await writer.end();
      const range = { fd: file.fd, offset: 6, size: (await file.stat()).size - 6 };
      for (const _pass of [1, 2]) expect((await readAll(new ContentReader(range, codec))).equals(content)).toBe(true);
    }
  },
);

test.each([5_000, LIMIT])("a short last gzip member is read with the %d bytes before it", async length => {
  const members = [createContent(length), Buffer.from("tail")];
  const content = await readGzip(Buffer.concat(members.map(member => gzipSync(member))));
  expect(content.equals(Buffer.concat(members))).toBe(true);
});

test.each([5_000, LIMIT + 1])(
  "gzip of %d bytes is rejected if truncated, corrupt or followed by data",
  async length => {
    const gzip = gzipSync(createContent(length));
    // Each keeps a plausible length at its end, so that the small ones are decoded in one call.
    const readWithLength = (...parts) => readGzip(Buffer.concat([...parts, gzip.subarray(-4)]));
    await expect(readWithLength(gzip.subarray(0, 500))).rejects.toThrow("unexpected end");
    await expect(readWithLength(gzip.subarray(0, -8), Buffer.from("crc!"))).rejects.toThrow("data check");
    await expect(readWithLength(gzip, Buffer.from("\0more"))).rejects.toThrow("after its end");
  },
);

test.each([5_000, LIMIT + 1])("every zstd frame is read, after one of %d bytes", async length => {
  const parts = [createContent(length), Buffer.alloc(0), Buffer.alloc(300_000), Buffer.from("tail")];
  const skippable = Buffer.from("5a2a4d1802000000ffff", "hex");
  const content = await readZstd(...parts.flatMap(part => [ZSTD.encodeSync(part), skippable]));
  expect(content.equals(Buffer.concat(parts))).toBe(true);
});

test.each([5_000, LIMIT + 1])(
  "zstd of %d bytes is rejected if truncated, corrupt or followed by data",
  async length => {
    const frame = ZSTD.encodeSync(createContent(length));
    for (const end of [0, 3, 5, 500, -4, -1])
      await expect(readZstd(frame.subarray(0, end))).rejects.toThrow("truncated");
    await expect(readZstd(frame, frame.subarray(0, 500))).rejects.toThrow("truncated");
    await expect(readZstd(frame.subarray(0, -4), Buffer.from("sum!"))).rejects.toThrow("checksum");
    await expect(readZstd(frame, Buffer.from("more"))).rejects.toThrow("after its end");
    await expect(readZstd(Buffer.from("plain text"))).rejects.toThrow("not in zstd format");
  },
);

test("a zstd frame that is delimited in parts is read whole, and rejected if its last part is truncated", async () => {
  const content = randomBytes(LIMIT + 100_000);
  const frame = ZSTD.encodeSync(content);
  expect((await readZstd(frame, ZSTD.encodeSync(Buffer.from("x")))).subarray(0, -1).equals(content)).toBe(true);
  await expect(readZstd(frame.subarray(0, -50_000))).rejects.toThrow("truncated");
});
