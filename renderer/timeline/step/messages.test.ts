import { expect, test } from "vitest";
import { findConversations } from "./messages.ts";

const listTexts = (...args) =>
  findConversations(...args).map(({ messages }) => messages.map(({ role, text }) => `${role}: ${text}`));

test("finds LangChain's and the model APIs' messages, and no other list", () => {
  const content = [{ type: "text", text: "See" }, { type: "image_url" }, { type: "tool_use" }];
  const state = {
    messages: [
      { $type: "HumanMessage", content: "Hi" },
      { $type: "AIMessageChunk", content },
    ],
    plain: [{ role: "user", content: "Yo" }, ["assistant", "Hey"]],
    staff: [{ role: "manager", text: "no" }],
    mixed: [{ role: "user", content: "Yo" }, 5],
    empty: [],
  };
  expect(listTexts(state)).toEqual([
    ["user: Hi", "assistant: See\n\n[image_url]"],
    ["user: Yo", "assistant: Hey"],
  ]);
});

test("merges a delta channel's writes by id, and marks the result as a guess", () => {
  const createMessage = (id, content) => ({ $type: "AIMessage", id, content });
  const writes = [[createMessage("a", "edited"), createMessage("c", "new")], { $type: "RemoveMessage", id: "b" }];
  const state = { messages: { snapshot: [createMessage("a", "first"), createMessage("b", "second")], writes } };
  expect(listTexts(state, ["messages"])).toEqual([["assistant: edited", "assistant: new"]]);
  expect(findConversations(state, ["messages"])[0].isGuess).toBe(true);
});
