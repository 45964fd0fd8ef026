// "Opaque" bytes are those of encoded or encrypted strings, as counted by `Scanner.opaqueBytes`.

// gzip reduces base64 to just over 3/4 and transcript text to between 1/7 and 1/4. These ratios underestimate the gain.
const OPAQUE_RATIO = 0.78;
const TEXT_RATIO = 0.27;
const OPAQUE_RECLAIMED_RATIO = 0.72;
/** gzip's window is empty at the start of a file. */
const EMPTY_WINDOW_OVERHEAD_BYTES = 1_500;

/** Estimates the gzip size of `length` bytes of content, of which `opaqueBytes` are opaque. */
export const estimateCompressedSize = (length: number, opaqueBytes: number): number =>
  Math.min(
    length,
    Math.round(opaqueBytes * OPAQUE_RATIO + (length - opaqueBytes) * TEXT_RATIO + EMPTY_WINDOW_OVERHEAD_BYTES),
  );

/** Estimates how much a `.gz` shrinks when it loses `removedOpaqueBytes`. Removed text mostly repeats, so it counts as 0. */
export const estimateReclaimableCompressedBytes = (
  removedOpaqueBytes: number,
  opaqueBytes: number,
  compressedSize: number,
): number =>
  Math.floor(removedOpaqueBytes * Math.min(OPAQUE_RECLAIMED_RATIO, compressedSize / Math.max(1, opaqueBytes)));
