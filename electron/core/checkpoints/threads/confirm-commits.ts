import { StoreUnavailableError, UnknownOutcomeError } from "../errors.ts";
import type { BatchOperations } from "../stores/operation-store.ts";

/** Wraps `store` so that a commit whose reply is lost is read back, instead of being reported as failed. */
export function confirmCommits(store: BatchOperations): BatchOperations {
  return {
    readMany: ids => store.readMany(ids),
    sizes: ids => store.sizes(ids),
    listIds: () => store.listIds(),
    async commit(expected, changes) {
      try {
        return await store.commit(expected, changes);
      } catch (error) {
        if (!(error instanceof StoreUnavailableError)) throw error;
        // A commit is atomic, and always changes its first expected record.
        const { id } = expected[0];
        const [text] = await store.readMany([id]).catch(() => Promise.reject(new UnknownOutcomeError(error)));
        if (text === changes.find(change => change.id === id)?.text) return true;
        throw error;
      }
    },
  };
}
