// Finds the latest replay turn: the responses and tool results that a provider validates as one message on resume.

import { NO_ID } from "../../json/values.ts";
import type { EntryTree } from "./entry-tree.ts";
import {
  BOUNDARY,
  BRANCH_SUMMARY,
  FAILED,
  getOmp19Traits,
  HAS_OTHER,
  HAS_REDACTED,
  HAS_TEXT,
  INTERRUPTED_THINKING,
  LIVE_DELEGATION,
  LIVE_ENDED,
  MESSAGE,
  REQUEST,
  RESET,
  RESPONSE,
  RESULT,
  REWIND_REPORT,
  TRUNCATED,
  UNSENT,
} from "./replay-traits.ts";
import type { RuleSet } from "./rule-set.ts";

/** Whose algorithm rebuilds the context. */
type Resumer = "pi" | "omp18" | "omp19";

/** The messages that `resumer` sends to the provider when it resumes from the last entry of `path`. */
class Replay {
  readonly #tree: EntryTree;
  readonly #isOmp19: boolean;
  readonly #traits: readonly number[];
  /** omp removes the calls that no result answers. Undefined for pi, which removes none. */
  readonly #answeredCallIds: Set<number> | undefined;
  readonly #messages: number[];

  constructor(tree: EntryTree, path: number[], resumer: Resumer) {
    this.#tree = tree;
    this.#isOmp19 = resumer === "omp19";
    this.#traits = this.#isOmp19 ? tree.traits.map(getOmp19Traits) : tree.traits;
    const messages = this.#getWindow(path).filter(entry => this.#hasTrait(entry, MESSAGE));
    const results = messages.filter(entry => this.#hasTrait(entry, RESULT));
    this.#answeredCallIds = resumer === "pi" ? undefined : new Set(results.map(entry => tree.getAnsweredCallId(entry)));
    const replayed = this.#removeFailures(messages.filter(entry => !this.#isEmptied(entry)));
    const sent = replayed.filter(entry => !this.#hasTrait(entry, UNSENT));
    this.#messages = this.#isOmp19 ? this.#removeUnpairedLiveEnds(sent) : sent;
  }

  /** Entries for which `isIgnored` returns true are neither survivor nor boundary. */
  findLatestTurn(isIgnored: (entry: number) => boolean): number[] {
    const messages = this.#messages;
    const isRetained = (entry: number): boolean => !isIgnored(entry) && this.#isRetained(entry);
    const last = messages.findLastIndex(isRetained);
    if (last < 0) return [];
    const boundary = messages.findLastIndex(
      (entry, index) => index < last && this.#hasTrait(entry, BOUNDARY) && !isIgnored(entry),
    );
    let end = last + 1;
    while (end < messages.length && this.#hasTrait(messages[end], RESULT)) end++;
    const first = messages.findIndex((entry, index) => index > boundary && isRetained(entry));
    return messages.slice(first, end).filter(entry => this.#hasTrait(entry, RESULT) || isRetained(entry));
  }

  #hasTrait(entry: number, mask: number): boolean {
    return (this.#traits[entry] & mask) !== 0;
  }

  /** The replayed entries of `path`. A compaction's summary precedes them all, so it is left out. */
  #getWindow(path: number[]): number[] {
    const { compactions, ids } = this.#tree;
    const cutIndex = path.findLastIndex(entry => this.#hasTrait(entry, RESET) || compactions.has(entry));
    const compaction = compactions.get(path[cutIndex]);
    const anchor = this.#isOmp19 ? compaction?.omp19Anchor : compaction?.anchor;
    const anchorIndex = anchor && anchor.id !== NO_ID ? path.findIndex(entry => ids[entry] === anchor.id) : -1;
    const start = anchorIndex < 0 || anchorIndex >= cutIndex ? cutIndex + 1 : anchorIndex + Number(anchor?.isExclusive);
    const window = path.slice(start);
    if (!this.#isOmp19) return window;
    const answers = compaction?.isRollover ? this.#getRolloverAnswers(path.slice(0, cutIndex), start) : [];
    const isRewound = (entry: number, index: number): boolean =>
      this.#hasTrait(entry, BRANCH_SUMMARY) && this.#hasTrait(window[index + 1], REWIND_REPORT);
    return answers.concat(window.filter((entry, index) => !isRewound(entry, index)));
  }

  /** The text answers to the last request in `path` that precede `windowStart`. omp's token budget can only drop some. */
  #getRolloverAnswers(path: number[], windowStart: number): number[] {
    const isAnswer = (entry: number): boolean =>
      this.#hasTrait(entry, HAS_TEXT) && !this.#hasTrait(entry, TRUNCATED) && this.#tree.getCalls(entry).length === 0;
    const requestIndex = path.findLastIndex(entry => this.#hasTrait(entry, REQUEST | RESET));
    return path.slice(requestIndex + 1, windowStart).filter(isAnswer);
  }

  /** Any message but a response or a result is assumed to end a live call, which can only lengthen the turn. */
  #removeUnpairedLiveEnds(messages: number[]): number[] {
    let isInCall = false;
    return messages.filter(entry => {
      const isSent = isInCall || !this.#hasTrait(entry, LIVE_ENDED);
      if (!this.#hasTrait(entry, RESPONSE | RESULT)) isInCall = this.#hasTrait(entry, LIVE_DELEGATION);
      return isSent;
    });
  }

  /** The calls of `response` that remain after omp removes unanswered ones. */
  #countCalls(response: number): { callCount: number; hasValidCall: boolean; hasRemovedCall: boolean } {
    const counts = { callCount: 0, hasValidCall: false, hasRemovedCall: false };
    for (const { id, isValid, isValidInOmp19 } of this.#tree.getCalls(response)) {
      if (this.#answeredCallIds?.has(id) === false) counts.hasRemovedCall = true;
      else {
        counts.callCount++;
        counts.hasValidCall ||= this.#isOmp19 ? isValidInOmp19 : isValid;
      }
    }
    return counts;
  }

  #isEmptied(entry: number): boolean {
    if (!this.#hasTrait(entry, RESPONSE) || this.#hasTrait(entry, HAS_TEXT | HAS_OTHER)) return false;
    const { callCount, hasRemovedCall } = this.#countCalls(entry);
    return hasRemovedCall && callCount === 0;
  }

  #isRetained(entry: number): boolean {
    if (!this.#hasTrait(entry, RESPONSE)) return false;
    if (this.#hasTrait(entry, HAS_TEXT)) return true;
    const { callCount, hasValidCall, hasRemovedCall } = this.#countCalls(entry);
    // omp removes redacted blocks together with an unanswered call.
    const hasOtherBlock = this.#hasTrait(entry, HAS_OTHER | (hasRemovedCall ? 0 : HAS_REDACTED));
    return hasValidCall || (!this.#hasTrait(entry, TRUNCATED) && (hasOtherBlock || callCount === 0));
  }

  /** Iterates backwards, as omp does, so that "the next message" is one that is not itself removed. */
  #removeFailures(messages: number[]): number[] {
    if (!messages.some(entry => this.#hasTrait(entry, FAILED))) return messages;
    const retained: number[] = [];
    const firstFailureIndexByCallId = new Map<number, number>();
    const indexByResult = new Map<number, number>();
    const isFailedResult = (entry: number): boolean =>
      this.#hasTrait(entry, RESULT) &&
      (firstFailureIndexByCallId.get(this.#tree.getAnsweredCallId(entry)) ?? messages.length) <
        (indexByResult.get(entry) ?? 0);
    for (let index = messages.length - 1; index >= 0; index--) {
      const entry = messages[index];
      while (retained.length > 0 && isFailedResult(retained[retained.length - 1])) retained.pop();
      if (this.#hasTrait(entry, RESULT)) indexByResult.set(entry, index);
      if (!this.#hasTrait(entry, FAILED) || this.#hasTrait(retained[retained.length - 1], INTERRUPTED_THINKING))
        retained.push(entry);
      else for (const call of this.#tree.getCalls(entry)) firstFailureIndexByCallId.set(call.id, index);
    }
    return retained.filter(entry => !isFailedResult(entry)).reverse();
  }
}

/** Returns the union of the latest turns that any agent version with `ruleSet` could find on any of `paths`. */
export function findKeptEntries(tree: EntryTree, paths: number[][], ruleSet: RuleSet): Set<number> {
  const resumers: Resumer[] = ruleSet === "pi" ? ["pi"] : tree.differsInOmp19 ? ["omp18", "omp19"] : ["omp18"];
  const replays = paths.flatMap(path => resumers.map(resumer => new Replay(tree, path, resumer)));
  const turns = replays.flatMap(replay => {
    // Versions with and without support for amendments find different turns.
    const amendedTurn = tree.amendedIds.size > 0 ? replay.findLatestTurn(entry => tree.isAmended(entry)) : [];
    return replay.findLatestTurn(() => false).concat(amendedTurn);
  });
  return new Set(turns);
}
