import path from "node:path";
import type { Transform } from "node:stream";
import { promisify } from "node:util";
import zlib from "node:zlib";
import { type FramePart, findZstdFrames, readContentSize } from "./zstd-frames.ts";

const { ZSTD_c_checksumFlag, ZSTD_c_compressionLevel, ZSTD_c_windowLog } = zlib.constants;
const chunkSize = 256 * 1024;

export interface Decoder {
  createDecoder(): Transform & zlib.Zlib;
  /** For small input, where a stream costs more than the work. Called with `info: true`. */
  decodeSync(encoded: Buffer, options: object): unknown;
  estimateDecodedLength(encoded: Buffer): number;
  /** Present if each frame of the input needs its own decoder. */
  findFrames?: (...args: Parameters<typeof findZstdFrames>) => IteratorObject<FramePart>;
}

export interface Codec extends Decoder {
  createEncoder(): Transform;
  encodeSync(content: Buffer): Buffer;
  /** If present, long content is split into independent frames, which this encodes on the thread pool. */
  encodeFrame?: (content: Buffer) => Promise<Buffer>;
}

const gzipOptions = { level: 6, memLevel: 9 };

export const GZIP: Codec = {
  createEncoder: () => zlib.createGzip({ ...gzipOptions, chunkSize }),
  encodeSync: content => zlib.gzipSync(content, gzipOptions),
  createDecoder: () => zlib.createGunzip({ chunkSize }),
  decodeSync: zlib.gunzipSync,
  // A member ends with the length of its content. That is only a hint, as a file can have several members.
  estimateDecodedLength: gzip => Math.max(gzip.length, gzip.length < 4 ? 0 : gzip.readUInt32LE(gzip.length - 4)),
};

/** Content up to this length is encoded or decoded in one call. */
export const MAX_SYNC_BYTES = 16 * 1024 * 1024;
/** The largest window that decoders accept by default. */
export const LONG_WINDOW_BYTES = 2 ** 27;

type ZstdParameters = Record<number, number>;

/** Without the checksum, a flipped bit is not detected. */
const getParameters = (level: number): ZstdParameters => ({
  [ZSTD_c_compressionLevel]: level,
  [ZSTD_c_checksumFlag]: 1,
});

/** A window over all of `content` costs no time, and finds most of its distant repeats. */
const getFrameOptions = (level: number, content: Buffer): zlib.ZstdOptions => ({
  params: { ...getParameters(level), [ZSTD_c_windowLog]: Math.log2(MAX_SYNC_BYTES) },
  chunkSize: content.length + 1_024,
  pledgedSrcSize: content.length,
});

function createZstdCodec(level: number, streamParameters: ZstdParameters = {}, pledgedSrcSize?: number): Codec {
  const params = { ...getParameters(level), ...streamParameters };
  return {
    createEncoder: () => zlib.createZstdCompress({ params, chunkSize, pledgedSrcSize }),
    encodeSync: content => zlib.zstdCompressSync(content, getFrameOptions(level, content)),
    createDecoder: () => zlib.createZstdDecompress({ chunkSize }),
    decodeSync: zlib.zstdDecompressSync,
    estimateDecodedLength: encoded => readContentSize(encoded) ?? encoded.length * 2,
    findFrames: findZstdFrames,
  };
}

/** For undo data, which is mostly base64 ciphertext: a higher level gains almost nothing. */
export const FAST_ZSTD = createZstdCodec(1);

/** Fewer and longer candidate matches than the default: a quarter faster, for 0.2 points of the compression ratio. */
const LONG_MATCHING = {
  [zlib.constants.ZSTD_c_enableLongDistanceMatching]: 1,
  [zlib.constants.ZSTD_c_ldmHashRateLog]: 8,
  [zlib.constants.ZSTD_c_ldmMinMatch]: 128,
  [ZSTD_c_windowLog]: Math.log2(LONG_WINDOW_BYTES),
};

export const ZSTD = createZstdCodec(3, LONG_MATCHING);

/** For content without distant repeats: twice as fast on each core as long matching, and on two cores. */
export const FRAMED_ZSTD: Codec = {
  ...ZSTD,
  encodeFrame: content => promisify(zlib.zstdCompress)(content, getFrameOptions(3, content)),
};

/** As `ZSTD`, for content of exactly `length` bytes. The frame records it, and its window is no larger. */
export const createSizedZstd = (length: number): Codec => createZstdCodec(3, LONG_MATCHING, length);

/** For undo data of version 1. */
export const BROTLI: Decoder = {
  createDecoder: () => zlib.createBrotliDecompress({ chunkSize }),
  decodeSync: zlib.brotliDecompressSync,
  estimateDecodedLength: encoded => encoded.length * 2,
};

const CODECS_BY_EXTENSION = new Map([
  [".gz", GZIP],
  [".zst", ZSTD],
]);

export const getCodec = (file: string): Codec | undefined => CODECS_BY_EXTENSION.get(path.extname(file));
