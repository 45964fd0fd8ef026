// The Redis checkpointer beside the same store used through its plain one-record calls only, on loopback.

import {
  type GraphCheckpoint,
  type OperationStore,
  OperationStoreCheckpointer,
  RedisOperationStore,
} from "../../electron/core/checkpoints/index.ts";
import {
  createCheckpoint,
  createRange,
  createRawThread,
  omitBatchMethods,
} from "../../electron/core/checkpoints/testing/fixtures.ts";
import { RECORDS_KEY, RedisServer } from "../../electron/core/checkpoints/testing/redis-server.ts";
import { getMedian } from "./measure.ts";

const ROUNDS = 9;
const state = {
  messages: createRange(8).map(turn => ({ role: turn % 2 ? "assistant" : "user", text: "word ".repeat(20) })),
};
const createStep = (threadId: string, number: number): GraphCheckpoint => createCheckpoint(threadId, number, { state });

type Workload = (threads: OperationStoreCheckpointer, round: string) => Promise<unknown>;

async function repeatCall(times: number, call: (index: number) => Promise<unknown>): Promise<void> {
  for (let index = 0; index < times; index++) await call(index);
}

export async function benchCheckpoints(): Promise<void> {
  const redis = await RedisServer.start();
  const store = new RedisOperationStore({ url: redis.url, timeoutMs: 30_000 });
  // A plain store lists in one call, which is faster than the two calls of `BatchOperationStore.list`.
  const list: OperationStore["list"] = async () =>
    (await redis.client.hvals(RECORDS_KEY)).map(text => JSON.parse(text));
  const checkpointers = [{ ...omitBatchMethods(store), list }, store].map(
    variant => new OperationStoreCheckpointer(variant),
  );

  /** The variants alternate, so that a busy machine slows both. The first round only warms up. */
  async function compareVariants(name: string, calls: number, work: Workload): Promise<void> {
    const times: number[][] = [[], []];
    for (const round of createRange(ROUNDS + 1)) {
      for (const [variant, threads] of checkpointers.entries()) {
        const start = performance.now();
        await work(threads, `${name}-${round}-${variant}`);
        if (round > 0) times[variant].push((performance.now() - start) / calls);
      }
    }
    const [plain, batched] = times.map(getMedian);
    const cells = [plain, batched].map(ms => `${ms.toFixed(2)} ms`.padStart(12)).join("");
    console.log(`${name.padEnd(34)}${cells}${`${(plain / batched).toFixed(1)}x`.padStart(8)}`);
  }

  try {
    console.log(
      `${`Checkpoints, 1 KB, median of ${ROUNDS}`.padEnd(34)}${"plain".padStart(12)}${"batched".padStart(12)}`,
    );
    await compareVariants("put, below the cap", 500, (threads, id) =>
      repeatCall(500, n => threads.put(createStep(`${id}-${n % 20}`, Math.floor(n / 20)))),
    );
    await repeatCall(50, n => checkpointers[1].put(createStep("long", n)));
    let latest = 49;
    await compareVariants("put, at the cap", 500, threads =>
      repeatCall(500, () => threads.put(createStep("long", ++latest))),
    );
    await compareVariants("history(20)", 100, threads => repeatCall(100, () => threads.history("long", 20)));
    for (const steps of [10, 50]) {
      await redis.client.flushall();
      await repeatCall(1_000, n =>
        redis.client.hset(
          RECORDS_KEY,
          createRawThread(createRange(steps).map(index => createStep(`thread-${n}`, index))),
        ),
      );
      // One short call would be timed mostly by the collection of the other variant's garbage.
      const calls = 50 / steps;
      await compareVariants(`list 1,000 threads of ${steps} steps`, calls, threads =>
        repeatCall(calls, () => threads.threadIds()),
      );
    }
  } finally {
    store.close();
    await redis.dispose();
  }
}
