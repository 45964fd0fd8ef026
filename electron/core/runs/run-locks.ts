import fs from "node:fs";
import type { SkipReason } from "../../../shared/sessions.ts";
import { AGENTS } from "../agents/registry.ts";
import { toSkipReason } from "../files/errors.ts";
import type { Environment } from "../model/agent.ts";
import type { AgentDirectory, OtherFile } from "../model/session.ts";

/** The locks that a run holds on agent directories. Two directories can share a lock. */
export class RunLocks implements Disposable {
  readonly #environment: Environment;
  readonly #held = new Map<string, Disposable>();
  /** For each directory that was tried, why it could not be locked. */
  readonly #failures = new Map<string, SkipReason | undefined>();

  constructor(environment: Environment) {
    this.#environment = environment;
  }

  get lockedDirectories(): string[] {
    return [...this.#failures].flatMap(([directory, reason]) => (reason ? [] : directory));
  }

  /** Returns the reason if the directory cannot be locked. It tries each directory once. */
  acquire({ agent, agentDirectory }: Partial<AgentDirectory>): SkipReason | undefined {
    if (!agent || !agentDirectory) return undefined;
    if (this.#failures.has(agentDirectory)) return this.#failures.get(agentDirectory);
    let reason: SkipReason | undefined;
    try {
      for (const lock of AGENTS[agent].getRunLocks(agentDirectory, this.#environment)) {
        if (!this.#held.has(lock.path)) this.#held.set(lock.path, lock.acquire());
      }
    } catch (error) {
      reason = toSkipReason(error);
    }
    this.#failures.set(agentDirectory, reason);
    return reason;
  }

  /** Removes the temporary files and stale locks that a killed run left, in the directories that can be locked. */
  async removeStaleFiles(otherFiles: readonly OtherFile[]): Promise<void> {
    const mayBeStale = ({ kind, agent }: OtherFile): boolean =>
      kind === "temporary" || (kind === "lock" && AGENTS[agent].removeStaleLocks !== undefined);
    const candidates = otherFiles.filter(file => mayBeStale(file) && !this.acquire(file));
    const { temporary = [], lock = [] } = Object.groupBy(candidates, file => file.kind);
    // In a directory that cannot be changed, the run reports the cause for each of its jobs.
    await Promise.allSettled([
      ...temporary.map(file => fs.promises.rm(file.path, { force: true })),
      ...[...Map.groupBy(lock, file => file.agent)].map(([agent, files]) =>
        AGENTS[agent].removeStaleLocks?.(files, this.#environment),
      ),
    ]);
  }

  [Symbol.dispose](): void {
    using stack = new DisposableStack();
    for (const lock of this.#held.values()) stack.use(lock);
  }
}
