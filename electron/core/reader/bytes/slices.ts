import { splitIntoChunks } from "../../../../shared/collections.ts";
import type { Turn, TurnSlice } from "../../../../shared/transcript.ts";

const MAX_SLICES = 400;

function createSlice(turns: Turn[]): TurnSlice {
  const sumField = (field: keyof Turn): number => turns.reduce((sum, turn) => sum + Number(turn[field]), 0);
  const largest = turns.reduce((best, turn) => (turn.bytes > best.bytes ? turn : best));
  return {
    firstTurn: turns[0].index,
    lastTurn: turns[0].index + turns.length - 1,
    largestTurn: largest.index,
    largestTurnBytes: largest.bytes,
    bytes: sumField("bytes"),
    replayBytes: sumField("replayBytes"),
    toolResultBytes: sumField("toolResultBytes"),
    compactionBytes: sumField("compactionBytes"),
    messageBytes: sumField("messageBytes"),
    hasCompaction: turns.some(turn => turn.hasCompaction),
    hasBranch: turns.some(turn => turn.hasBranch),
    isKept: turns.some(turn => turn.isKept),
    isOffPath: turns.every(turn => turn.isOffPath),
  };
}

export const createSlices = (turns: Turn[]): TurnSlice[] =>
  Array.from(splitIntoChunks(turns, Math.ceil(turns.length / MAX_SLICES) || 1), createSlice);
