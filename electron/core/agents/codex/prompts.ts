// Distinguishes typed prompts from the text that Codex sends in the user's role.
import type { Span } from "../../json/span.ts";
import { getText } from "../../json/values.ts";
import { listItems } from "../messages.ts";

const INJECTED_TAGS = [
  ...["environment_context", "user_instructions", "subagent_notification", "turn_aborted", "skill"],
  ...["user_shell_command", "user_action", "hook_prompt", "goal_context", "codex_internal_context"],
  ...["recommended_plugins", "image"],
];
const INJECTED_TEXT = new RegExp(
  `^\\s*(?:# AGENTS\\.md instructions|<(?:${INJECTED_TAGS.join("|")})(?:>| \\w+=)|</image>$)`,
);

/** The `text` spans of a user message's `content` that a person typed. */
export const listTypedTexts = (bytes: Buffer, content: Span | undefined): Span[] =>
  listItems(content)
    .flatMap(item => item.get("text") ?? [])
    .filter(text => !INJECTED_TEXT.test(getText(bytes, text, 64)));
