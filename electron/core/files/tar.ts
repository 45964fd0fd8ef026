// Adapts tar-stream to async iteration.
import tar, { type Header } from "tar-stream";
import { getErrorMessage } from "../../../shared/format.ts";
import type { ByteSink } from "../model/content.ts";
import { FileSkippedError } from "./errors.ts";

/** The two empty blocks that end a tar file. */
export const TAR_END_BYTES = 1_024;

export type Chunks = AsyncIterable<Buffer> | Iterable<Buffer>;

/** The consumer owns each chunk of `body`, which must add up to `header.size`. */
export interface TarMember<MemberHeader = Partial<Header> & Pick<Header, "name">> {
  header: MemberHeader;
  body: Chunks;
}

interface StreamxWritable {
  write(chunk: Buffer): boolean;
  end(chunk?: undefined): unknown;
  once(event: "drain" | "close", listener: () => void): unknown;
  off(event: "close", listener: () => void): unknown;
  destroying: boolean;
}

async function writeChunks(chunks: Chunks, stream: StreamxWritable): Promise<void> {
  for await (const chunk of chunks) {
    if (stream.destroying) return;
    if (stream.write(chunk)) continue;
    const { promise, resolve } = Promise.withResolvers<void>();
    stream.once("drain", resolve);
    stream.once("close", resolve);
    await promise;
    stream.off("close", resolve);
  }
  stream.end();
}

export async function writeTar(members: Iterable<TarMember>, sink: ByteSink): Promise<void> {
  const pack = tar.pack();
  const addMembers = async (): Promise<void> => {
    for (const { header, body } of members) {
      const { promise, resolve } = Promise.withResolvers<unknown>();
      // Its error also destroys `pack`, which reports it.
      const entry = pack.entry(header, resolve).on("error", () => {});
      if (header.type === "file") await writeChunks(body, entry);
      await promise;
    }
    pack.finalize();
  };
  const added = addMembers().catch(error => pack.destroy(error));
  try {
    for await (const chunk of pack) await sink.write(chunk as Buffer);
  } finally {
    await added;
  }
}

/** A body must be read before the next member, or not at all. Only an iteration to the end has checked all `chunks`. */
export async function* readTar(chunks: Chunks): AsyncGenerator<TarMember<Header>> {
  const extract = tar.extract();
  let inputError: unknown;
  const written = writeChunks(chunks, extract).catch(error => {
    inputError = error;
    extract.destroy(error);
  });
  async function* mapErrors<Item>(items: AsyncIterable<Item>): AsyncGenerator<Item> {
    try {
      yield* items;
    } catch (error) {
      throw inputError ?? new FileSkippedError("unreadable", `The archive is corrupt: ${getErrorMessage(error)}`);
    }
  }
  try {
    for await (const member of mapErrors(extract)) {
      const body = mapErrors(member as AsyncIterable<Buffer>);
      yield { header: member.header, body };
      for await (const _chunk of body);
    }
  } finally {
    extract.destroy();
    await written;
  }
  if (inputError) throw inputError;
}
