// Files with one JSON value per line, prefixed by its CRC-32, so that a torn or corrupt line affects only itself.
import fs from "node:fs";
import { crc32 } from "node:zlib";
import { readIfExists } from "./errors.ts";

const formatChecksum = (json: Buffer): string => crc32(json).toString(16).padStart(8, "0");

/** The line feed comes first, to terminate a line that a killed writer left incomplete. */
export function encodeLine(value: unknown): Buffer {
  const json = Buffer.from(JSON.stringify(value));
  return Buffer.concat([Buffer.from(`\n${formatChecksum(json)} `), json]);
}

export function appendLine(file: string, value: unknown): void {
  fs.appendFileSync(file, encodeLine(value), { mode: 0o600 });
}

/** A missing file has no lines. */
export function* readLines<Value>(file: string): Generator<Value> {
  const bytes = readIfExists(() => fs.readFileSync(file)) ?? Buffer.alloc(0);
  for (let start = 0, end = 0; start < bytes.length; start = end + 1) {
    end = bytes.indexOf("\n", start);
    if (end < 0) end = bytes.length;
    const json = bytes.subarray(start + 9, end);
    const isValid = json.length > 0 && bytes.toString("latin1", start, start + 8) === formatChecksum(json);
    if (isValid) yield JSON.parse(json.toString());
  }
}
