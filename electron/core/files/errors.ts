import os from "node:os";
import { getErrorMessage } from "../../../shared/format.ts";
import type { SkipReason } from "../../../shared/sessions.ts";

/** Thrown where a file has to remain unchanged. */
export class FileSkippedError extends Error {
  /** The name under which the library exports this class. */
  override readonly name = "LeftAlone";
  readonly code: SkipReason["code"];

  constructor(code: SkipReason["code"], message: string) {
    super(message);
    this.code = code;
  }
}

export class CancelledError extends Error {}

export const FILE_CHANGED: SkipReason = { code: "changed", message: "It changed after it was read." };
const FILE_MISSING: SkipReason = { code: "changed", message: "It was moved or deleted." };
export const SYMBOLIC_LINK: SkipReason = {
  code: "link",
  message: "It is a symbolic link, which Ballast does not follow.",
};

export function throwSkip({ code, message }: SkipReason): never {
  throw new FileSkippedError(code, message);
}

export function getErrorCode(error: unknown): string | undefined {
  const { code, errno } = Object(error) as NodeJS.ErrnoException;
  // libuv has no name for EDQUOT.
  if (errno === -os.constants.errno.EDQUOT) return "EDQUOT";
  // A `DOMException` has a numeric code.
  return typeof code === "string" ? code : undefined;
}

export const isMissing = (error: unknown): boolean => ["ENOENT", "ENOTDIR"].includes(getErrorCode(error) ?? "");

/** Returns `undefined` if `read` fails because the file does not exist. Any other failure is thrown. */
export function readIfExists<Value>(read: () => Value): Value | undefined {
  try {
    return read();
  } catch (error) {
    if (isMissing(error)) return undefined;
    throw error;
  }
}

/** Whether something went wrong, as opposed to a rule that excludes the file. */
export const isFailure = ({ code }: SkipReason): boolean => ["unreadable", "full", "error"].includes(code);

export function toSkipReason(error: unknown): SkipReason {
  if (error instanceof FileSkippedError) return { code: error.code, message: error.message };
  const { path } = Object(error) as NodeJS.ErrnoException;
  switch (getErrorCode(error)?.replace(/^ZSTD_error_(?!memory).*/, "Z_DATA_ERROR")) {
    case "ENOENT":
    case "ENOTDIR":
      return FILE_MISSING;
    case "ELOOP":
      return SYMBOLIC_LINK;
    case "ENOSPC":
      return { code: "full", message: "The disk is full." };
    case "EDQUOT":
      return { code: "full", message: "The disk quota is exceeded." };
    case "EACCES":
    case "EPERM":
      return { code: "unreadable", message: `Permission denied${path ? ` for ${path}` : ""}.` };
    case "EROFS":
      return { code: "error", message: "The file system is read-only." };
    case "Z_BUF_ERROR":
      return { code: "unreadable", message: "The compressed file is truncated." };
    case "Z_DATA_ERROR":
      return { code: "unreadable", message: `The compressed file is corrupt: ${getErrorMessage(error)}.` };
    default:
      return { code: "error", message: getErrorMessage(error) };
  }
}
