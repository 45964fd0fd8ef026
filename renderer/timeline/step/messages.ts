// Recognizes chat messages in a state: LangChain's classes, and the `{role, content}` objects of the model APIs.
import { isContainer } from "../values/value-nodes.ts";

export interface ChatMessage {
  id: unknown;
  role: string;
  /** The tool that produced it. */
  name?: string;
  text: string;
  toolCalls: { name: string; args: unknown }[];
}

export interface Conversation {
  channel: string;
  messages: ChatMessage[];
  /** Its writes were merged by Ballast, which does not have the graph's reducer. */
  isGuess: boolean;
}

const ROLES = new Map(
  Object.entries({
    human: "user",
    ai: "assistant",
    tool: "tool",
    function: "tool",
    system: "system",
    remove: "remove",
  }),
);

const getString = (value: unknown): string | undefined => (typeof value === "string" ? value : undefined);

function formatContent(content: unknown): string {
  if (Array.isArray(content)) return content.map(formatContent).filter(Boolean).join("\n\n");
  if (!isContainer(content)) return getString(content) ?? "";
  if (content.type === "tool_use" || content.type === "tool_call") return "";
  return getString(content.text) ?? `[${getString(content.type) ?? "data"}]`;
}

function parseMessage(value: unknown): ChatMessage | undefined {
  if (!isContainer(value)) return undefined;
  if (Array.isArray(value)) return value.length === 2 ? parseMessage({ role: value[0], content: value[1] }) : undefined;
  const className = /^(\w+?)Message/.exec(getString(value.$type) ?? "")?.[1].toLowerCase();
  const type = getString(value.role) ?? className ?? getString(value.type) ?? "";
  const role = ROLES.get(type) ?? (["user", "assistant", "developer"].includes(type) ? type : undefined);
  if (!role || !(className || "content" in value || "text" in value)) return undefined;
  const toolCalls = (Array.isArray(value.tool_calls) ? value.tool_calls : []).filter(isContainer).map(call => {
    const { name, args, arguments: argumentsText } = isContainer(call.function) ? call.function : call;
    return { name: getString(name) ?? "tool", args: args ?? argumentsText };
  });
  return {
    id: value.id,
    role,
    name: getString(value.name),
    text: formatContent(value.content ?? value.text),
    toolCalls,
  };
}

/** Merges as LangGraph's `add_messages` does: a known id replaces its message, and a `RemoveMessage` deletes it. */
function mergeMessages(messages: ChatMessage[]): ChatMessage[] {
  const byId = new Map<unknown, ChatMessage>();
  for (const message of messages) {
    if (message.role !== "remove") byId.set(message.id ?? message, message);
    else if (message.id === "__remove_all__") byId.clear();
    else byId.delete(message.id);
  }
  return [...byId.values()];
}

/** The channels whose items are all messages. */
export function findConversations(state: Record<string, unknown>, deltaChannels: string[] = []): Conversation[] {
  return Object.entries(state).flatMap(([channel, value]) => {
    const delta =
      deltaChannels.includes(channel) && isContainer(value)
        ? (value as { snapshot?: unknown; writes: unknown[] })
        : undefined;
    const items = delta ? [delta.snapshot ?? [], ...delta.writes].flat() : value;
    if (!Array.isArray(items) || !parseMessage(items[0])) return [];
    const messages = items.flatMap(item => parseMessage(item) ?? []);
    if (messages.length < items.length) return [];
    const isGuess = delta !== undefined && delta.writes.length > 0;
    return [{ channel, messages: isGuess ? mergeMessages(messages) : messages, isGuess }];
  });
}
