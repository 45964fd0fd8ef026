/** Receives the number of stored bytes read since the last call. It cancels the work by throwing. */
export type ProgressCallback = (byteCount: number) => void;

export interface ByteSource extends AsyncDisposable {
  /** Fills the start of `target` and returns the byte count, which is 0 at the end. */
  read(target: Buffer): Promise<number>;
  /** Advances by `byteCount`, or to the end. */
  skip(byteCount?: number): Promise<void>;
}

export interface ByteSink {
  /** Consumes `bytes` before it returns or settles, so that their buffer can be reused. */
  write(bytes: Uint8Array): Promise<void> | undefined;
}

/** A transcript's uncompressed bytes, however they are stored. */
export interface Content {
  readonly path: string;
  /** The stored size. */
  readonly size: number;
  readonly isCompressed: boolean;
  /** Changes whenever the bytes may have changed. */
  readonly revision: string;
  /** Each call reads from the start. */
  open(onProgress?: ProgressCallback): ByteSource;
}

/** The edits that strip one transcript, as plain data that can pass between threads. */
export interface Cuts {
  /** Four numbers per edit, in file order: line index, offset, length and index into `replacements`. */
  table: Float64Array;
  replacements: string[];
  records: number;
  bytes: number;
  /** An estimate of how many of the removed bytes are incompressible. */
  opaqueBytes: number;
  /** The revision of the content that the offsets refer to. */
  revision: string;
}
