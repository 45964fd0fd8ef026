// A reference implementation of the strip for omp: parse every line, rebuild the replay, delete keys, serialize again.
// It shares no code with the engine, so it serves as the property test's oracle.

// biome-ignore lint/suspicious/noExplicitAny: it is parsed JSON of any shape
type Json = any;

const REASONING_FIELDS = ["reasoning_content", "reasoning", "reasoning_text"];
const MARKERS = [...REASONING_FIELDS, "reasoning_details", "mistral-content-parts"];

const isNonBlank = (text: Json): boolean => typeof text === "string" && text.trim() !== "";
const getBlocks = (message: Json): Json[] => (Array.isArray(message.content) ? message.content : []);
const isCall = (block: Json): boolean => block.type === "toolCall";
const isTruncated = (message: Json): boolean => ["length", "error", "aborted"].includes(message.stopReason);
const isSignedText = ({ thinking, thinkingSignature, redacted }: Json): boolean =>
  isNonBlank(thinking) && !redacted && isNonBlank(thinkingSignature) && !MARKERS.includes(thinkingSignature);

function tryParse(line: string): Json {
  try {
    return JSON.parse(line);
  } catch {
    return undefined;
  }
}

type OmpVersion = 18 | 19;

function getPaths(entries: Json[]): Json[][] {
  const byId = new Map(entries.map(entry => [entry.id, entry]));
  const leaves = [entries.at(-1)];
  if (typeof leaves[0]?.activeLeafId === "string") {
    const selfSelected = entries.findLast(entry => [undefined, entry.id].includes(entry.activeLeafId));
    leaves.push(byId.get(leaves[0].activeLeafId) ?? byId.get(selfSelected?.id));
  }
  return leaves.map(leaf => {
    const seen = new Set<Json>();
    for (let entry = leaf; entry && !seen.has(entry); entry = entry.parentId && byId.get(entry.parentId))
      seen.add(entry);
    return [...seen].reverse();
  });
}

function getWindow(path: Json[], version: OmpVersion): Json[] {
  const index = path.findLastIndex(entry => entry.type === "compaction" || entry.type === "reset_boundary");
  const after = path.slice(index + 1);
  if (path[index]?.type !== "compaction") return after;
  const { preserveData, details, firstKeptEntryId, providerReplayThroughEntryId } = path[index];
  const history = preserveData?.openaiRemoteCompaction?.replacementHistory;
  const isRemote = history && (version === 18 || history.every((item: Json) => typeof item === "object"));
  const before = path.slice(0, index);
  const anchor = before.findIndex(entry => entry.id === (isRemote ? providerReplayThroughEntryId : firstKeptEntryId));
  const start = anchor < 0 ? index : anchor + (isRemote ? 1 : 0);
  const isRollover = version === 19 && !isRemote && details?.kind === "experimental-context-rollover";
  const request = before.findLastIndex(
    ({ type, message }) => type === "reset_boundary" || (message?.role === "user" && !message.steering),
  );
  const isAnswer = ({ message }: Json): boolean =>
    message?.role === "assistant" &&
    !isTruncated(message) &&
    getBlocks(message).some(block => block.type === "text") &&
    !getBlocks(message).some(isCall);
  const answers = isRollover ? before.slice(request + 1, start).filter(isAnswer) : [];
  return [...answers, ...before.slice(start), path[index], ...after];
}

function getMessages(entry: Json, nextEntry: Json, version: OmpVersion): Json[] {
  if (entry.type === "branch_summary") {
    const isRewound = version === 19 && nextEntry?.customType === "rewind-report";
    return entry.summary && !isRewound ? [{ role: "user", content: "summary" }] : [];
  }
  if (entry.type === "custom_message") {
    const omittedTypes = version === 19 ? ["prewalk-plan", "plan-mode-context"] : ["prewalk-plan"];
    return omittedTypes.includes(entry.customType) ? [] : [{ ...entry, role: "custom" }];
  }
  if (entry.type !== "message") return [];
  const { retryRecovery, stopReason, errorRequiresCompaction } = entry.message;
  if (retryRecovery && !(version === 19 && retryRecovery.status === "continued")) return [];
  const hasContent = (block: Json): boolean =>
    isCall(block) || [block.text, block.thinking, block.thinkingSignature, block.data].some(isNonBlank);
  const isOmitted =
    stopReason === "error" &&
    (!getBlocks(entry.message).some(hasContent) || (version === 19 && errorRequiresCompaction));
  return isOmitted ? [] : [{ ...entry.message, entry }];
}

function buildReplay(path: Json[], version: OmpVersion): Json[] {
  const messages = getWindow(path, version).flatMap((entry, index, window) =>
    getMessages(entry, window[index + 1], version),
  );
  const answeredIds = new Set(messages.map(message => message.toolCallId));
  const isUnanswered = (block: Json): boolean => isCall(block) && !answeredIds.has(block.id);
  let replay = messages.flatMap(message => {
    if (message.role !== "assistant" || !getBlocks(message).some(isUnanswered)) return [message];
    const content = getBlocks(message).filter(block => !isUnanswered(block) && block.type !== "redactedThinking");
    return content.length > 0 ? [{ ...message, content }] : [];
  });
  for (let index = replay.length - 1; index >= 0; index--) {
    const { stopReason, retryRecovery } = replay[index];
    if (!["error", "aborted"].includes(stopReason) || retryRecovery) continue;
    if (replay[index + 1]?.customType === "interrupted-thinking") continue;
    const callIds = getBlocks(replay[index])
      .filter(isCall)
      .map(block => block.id);
    replay = replay.filter(
      (message, other) => other < index || (other > index && !callIds.includes(message.toolCallId)),
    );
  }
  if (version === 18) return replay;
  let isInCall = false;
  return replay.filter(({ role, customType, excludeFromContext, stopReason, stopDetails }) => {
    if (role === "assistant" || role === "toolResult") return stopReason !== "error" || stopDetails?.type !== "refusal";
    if (excludeFromContext || customType === "interrupted-thinking") return false;
    const wasInCall = isInCall;
    isInCall = customType === "live-delegation";
    return wasInCall || customType !== "live-ended";
  });
}

function findLatestTurn(path: Json[], version: OmpVersion): Json[] {
  const replay = buildReplay(path, version);
  const isValidCall = (block: Json): boolean =>
    isCall(block) &&
    isNonBlank(block.id) &&
    (version === 18 ? isNonBlank(block.name) : /^[a-zA-Z0-9_.:-]{1,128}$/.test(block.name));
  const isRetained = (message: Json): boolean => {
    if (message.role !== "assistant") return false;
    const blocks = getBlocks(message);
    if (blocks.some(block => block.type === "text" || isValidCall(block))) return true;
    return !isTruncated(message) && (blocks.length === 0 || !blocks.every(isCall));
  };
  const isResult = (message: Json): boolean => message?.role === "toolResult";
  const mediaTypes = version === 18 ? ["image"] : ["image", "audio", "video"];
  const isBoundary = (message: Json): boolean =>
    message.role !== "assistant" &&
    !isResult(message) &&
    (isNonBlank(message.content) ||
      getBlocks(message).some(block => mediaTypes.includes(block.type) || isNonBlank(block.text)));
  const last = replay.findLastIndex(isRetained);
  if (last < 0) return [];
  let [start, end] = [last, last + 1];
  for (let index = last; index >= 0 && !isBoundary(replay[index]); index--)
    if (isRetained(replay[index])) start = index;
  while (isResult(replay[end])) end++;
  return replay.slice(start, end).flatMap(message => (isRetained(message) || isResult(message) ? message.entry : []));
}

const findKeptEntries = (entries: Json[]): Set<Json> =>
  new Set(getPaths(entries).flatMap(path => [...findLatestTurn(path, 18), ...findLatestTurn(path, 19)]));

function deleteReplayData(message: Json): boolean {
  let isChanged = false;
  const deleteKeys = (target: Json, ...keys: string[]): void => {
    for (const key of keys.filter(key => key in target)) isChanged = delete target[key];
  };
  if (message.role === "assistant") {
    if (message.api === "azure-openai-responses") return false;
    if (message.api === "bedrock-converse-stream" && getBlocks(message).some(isSignedText)) return false;
    const payload = message.providerPayload;
    const isDelta = payload?.type === "openaiResponsesHistory" && payload.dt === true;
    if (isDelta || ["cursorHistory", "geminiNativeContent"].includes(payload?.type))
      deleteKeys(message, "providerPayload");
    deleteKeys(message, "requestControls", "inputTransformations");
  }
  const blocks = getBlocks(message).filter(
    block => block.type !== "redactedThinking" && !(block.type === "thinking" && block.redacted === true),
  );
  if (blocks.length < getBlocks(message).length) [message.content, isChanged] = [blocks, true];
  for (const block of blocks) {
    if (isCall(block)) deleteKeys(block, "thoughtSignature", "partialArgs", "streamIndex");
    if (block.type === "image" && (block.data || block.url)) deleteKeys(block, "providerFile");
    if (block.type !== "thinking") continue;
    deleteKeys(block, "itemId");
    const signature = block.thinkingSignature;
    if (typeof signature !== "string" || MARKERS.includes(signature)) continue;
    const field = signature.startsWith("{") && tryParse(signature)?.field;
    if (REASONING_FIELDS.includes(field)) [block.thinkingSignature, isChanged] = [field, true];
    else deleteKeys(block, "thinkingSignature");
  }
  return isChanged;
}

/** Whether the path from the last entry is a cycle, or ends at a missing parent after a line that does not parse. */
export function isDamagedByParsing(content: string): boolean {
  const lines = content.split("\n");
  const records = lines.map(tryParse);
  const entries = records.filter(
    record => typeof record?.type === "string" && !["title", "session"].includes(record.type),
  );
  const visited = new Set<Json>();
  for (let entry = entries.at(-1); entry?.parentId;) {
    visited.add(entry);
    const { parentId } = entry;
    const parent = entries.findLast(candidate => candidate.id === parentId);
    if (visited.has(parent)) return true;
    if (!parent) return lines.slice(0, records.indexOf(entry)).some(line => line.trim() && !tryParse(line)?.type);
    entry = parent;
  }
  return false;
}

export function stripByParsing(content: string): string {
  if (isDamagedByParsing(content)) return content;
  const lines = content.split("\n");
  const records = lines.map(tryParse);
  const keptEntries = findKeptEntries(
    records.filter(record => typeof record?.type === "string" && !["title", "session"].includes(record.type)),
  );
  const isStripped = (record: Json): boolean =>
    record?.type === "message" && !keptEntries.has(record) && deleteReplayData(record.message);
  return records.map((record, index) => (isStripped(record) ? JSON.stringify(record) : lines[index])).join("\n");
}
