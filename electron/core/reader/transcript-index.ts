// The offsets of a transcript's lines, rows and turns, from one pass. Texts are read again on demand.
import type { Turn } from "../../../shared/transcript.ts";
import { createTurnCounter } from "../agents/messages.ts";
import type { LineTraits } from "../model/agent.ts";
import type { Message, Position, RecordHeader } from "../model/message.ts";
import { summarizeArguments, toSingleLine } from "./conversation/tool-summary.ts";

/** Identifies the `ordinal`th message of a line. */
export interface MessageReference {
  line: number;
  ordinal: number;
}

export interface IndexedRow extends MessageReference {
  turn: number;
  result: (MessageReference & Pick<Message, "subagentId"> & { isError?: boolean; imageCount: number }) | undefined;
}

const TOOL_CALL_KIND = "Tool call";
const KINDS = { user: "Prompt", assistant: "Answer", reasoning: "Reasoning", notice: "Notice" };

function getKind({ role, tool, isCompaction }: Message): string {
  if (isCompaction) return "Compaction";
  if (role !== "tool") return KINDS[role];
  return tool?.type === "call" ? TOOL_CALL_KIND : "Tool result";
}

const createTurn = (index: number, line: number): Turn => ({
  ...{ index, label: "", line, recordCount: 0, bytes: 0, replayBytes: 0, toolResultBytes: 0, compactionBytes: 0 },
  ...{ messageBytes: 0, hasCompaction: false, hasBranch: false, isOffPath: false, isKept: false },
});

export class TranscriptIndex {
  /** The offset of each line, and then the end of the last. */
  readonly lineOffsets = [0];
  readonly kinds: string[] = [];
  readonly rows: IndexedRow[] = [];
  /** Set by `addTraits`. */
  traits: LineTraits | undefined;
  /** Caches all lines, largest first. Sorting a million takes too long to repeat for each page. */
  linesBySize: Uint32Array | undefined;
  /** For each line, the start of its text, and the name of its tool if it has one. */
  readonly #excerpts: string[] = [];
  readonly #toolNames: (string | undefined)[] = [];
  readonly #turns = [createTurn(0, 0)];
  readonly #countTurns = createTurnCounter();
  /** Calls that have no result yet. */
  readonly #pendingCalls = new Map<string, { row: IndexedRow; name: string | undefined }>();
  readonly #internedTypes = new Map<string, string>();
  #previous: MessageReference = { line: -1, ordinal: 0 };

  get lineCount(): number {
    return this.kinds.length;
  }

  getPosition(line: number): Position {
    return { line, offset: this.lineOffsets[line] };
  }

  getLineLength(line: number): number {
    return this.lineOffsets[line + 1] - this.lineOffsets[line];
  }

  getLabel(line: number): string {
    const excerpt =
      this.kinds[line] === TOOL_CALL_KIND ? summarizeArguments(this.#excerpts[line]) : this.#excerpts[line];
    return toSingleLine(`${this.#toolNames[line] ?? ""} ${excerpt}`);
  }

  getTurns(): Turn[] {
    for (const turn of this.#turns) {
      const endLine = this.#turns[turn.index + 1]?.line ?? this.lineCount;
      turn.recordCount = endLine - turn.line;
      turn.bytes = this.lineOffsets[endLine] - this.lineOffsets[turn.line];
    }
    return this.lineCount === 0 ? [] : this.#turns;
  }

  addRecord({ position, length, type }: RecordHeader): void {
    // An agent may read some lines twice, such as a header.
    if (position.line !== this.lineCount) return;
    if (!this.#internedTypes.has(type)) this.#internedTypes.set(type, type);
    this.lineOffsets.push(position.offset + length);
    this.kinds.push(this.#internedTypes.get(type) || (length <= "\r\n".length ? "Blank line" : "Not a record"));
    this.#excerpts.push("");
    this.#toolNames.push(undefined);
  }

  addMessage(message: Message): void {
    const { line } = message.position;
    const { tool, role, text } = message;
    const ordinal = line === this.#previous.line ? this.#previous.ordinal + 1 : 0;
    this.#previous = { line, ordinal };
    const turnIndex = this.#countTurns(message) - 1;
    this.#turns[turnIndex] ??= createTurn(turnIndex, line);
    const turn = this.#turns[turnIndex];
    if (role === "user") turn.label ||= toSingleLine(text) || "…";
    const call = tool?.type === "result" ? this.#pendingCalls.get(tool.callId) : undefined;
    if (ordinal === 0 || this.kinds[line] === KINDS.reasoning) {
      this.kinds[line] = getKind(message);
      this.#excerpts[line] = text;
      this.#toolNames[line] = tool?.name ?? call?.name;
    }
    if (ordinal === 0) turn.messageBytes += this.getLineLength(line);
    if (ordinal === 0 && tool?.type === "result") turn.toolResultBytes += this.getLineLength(line);
    if (ordinal === 0 && message.isCompaction) turn.compactionBytes += this.getLineLength(line);
    turn.hasCompaction ||= message.isCompaction ?? false;

    if (tool && call) {
      const { subagentId, images } = message;
      call.row.result = { line, ordinal, isError: tool.isError, subagentId, imageCount: images?.length ?? 0 };
      this.#pendingCalls.delete(tool.callId);
      return;
    }
    const row: IndexedRow = { line, ordinal, turn: turnIndex, result: undefined };
    this.rows.push(row);
    if (tool?.type === "call") this.#pendingCalls.set(tool.callId, { row, name: tool.name });
  }

  addTraits(traits: LineTraits): void {
    this.traits = traits;
    for (const turn of this.getTurns()) {
      turn.isOffPath = traits.offPathLines.has(turn.line);
      for (let line = turn.line; line < turn.line + turn.recordCount; line++) {
        turn.replayBytes += traits.replayBytes[line];
        turn.hasBranch ||= traits.branchLines.has(line);
        turn.isKept ||= traits.keptLines.has(line);
      }
    }
  }
}
