export type { GraphCheckpoint, GraphInterrupt, GraphTask, ThreadStatus } from "../../../shared/graph-checkpoint.ts";
export type { CheckpointerOptions, GraphCheckpointer } from "./contract.ts";
export { CheckpointConflictError, RecordClashError, StoreUnavailableError, UnreadableRecordError } from "./errors.ts";
export { type MemoryCheckpointerOptions, MemoryGraphCheckpointer } from "./memory-checkpointer.ts";
export { OperationStoreCheckpointer } from "./store-checkpointer.ts";
export { MemoryOperationStore } from "./stores/memory-store.ts";
export type { BatchOperations, OperationRecord, OperationStore, RecordText } from "./stores/operation-store.ts";
export { type RedisClient, RedisOperationStore, type RedisStoreOptions } from "./stores/redis-store.ts";
export { SqliteOperationStore } from "./stores/sqlite-store.ts";
