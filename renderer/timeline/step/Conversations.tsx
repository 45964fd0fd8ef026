import { type ReactElement, useLayoutEffect, useRef, useState } from "react";
import { Button } from "../../ui/Button.tsx";
import { truncateText } from "../../ui/text.ts";
import { formatPreview } from "../values/value-nodes.ts";
import type { ChatMessage, Conversation } from "./messages.ts";
import "./conversations.css";

const PAGE_SIZE = 50;
const MAX_TEXT_LENGTH = 20_000;

export function Conversations({ conversations }: { conversations: Conversation[] }): ReactElement {
  const [limit, setLimit] = useState(PAGE_SIZE);
  const scrollRef = useRef<HTMLElement>(null);
  // biome-ignore lint/correctness/useExhaustiveDependencies: a step's changes are at the end of its conversation.
  useLayoutEffect(() => void scrollRef.current?.scrollTo(0, scrollRef.current.scrollHeight), [conversations]);
  if (conversations.length === 0) return <p className="state muted">This step has no messages.</p>;
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it.
    <section ref={scrollRef} className="step-conversations" aria-label="Conversation" tabIndex={0}>
      {conversations.map(({ channel, messages, isGuess }) => {
        const start = Math.max(0, messages.length - limit);
        return (
          <div key={channel}>
            {conversations.length > 1 && <h4 className="mono">{channel}</h4>}
            {start > 0 && (
              <Button variant="link" onPress={() => setLimit(limit + PAGE_SIZE)}>
                Show earlier messages ({start})
              </Button>
            )}
            {messages.slice(start).map((message, index) => (
              // biome-ignore lint/suspicious/noArrayIndexKey: a message need not have an id.
              <Message key={start + index} {...message} />
            ))}
            {isGuess && (
              <p className="muted small">
                This order is a guess: the store has a snapshot and later writes, but not the code that merges them.
                State shows both.
              </p>
            )}
          </div>
        );
      })}
    </section>
  );
}

function Message({ role, name, text, toolCalls }: ChatMessage): ReactElement {
  return (
    <div className="step-message" data-role={role}>
      <span className="role">{role}</span>
      <div className="selectable">
        {role === "tool" ? (
          <Foldout title={name ?? "Result"} summary={text.slice(0, 200)} text={text} />
        ) : (
          text && <p>{truncateText(text, MAX_TEXT_LENGTH)}</p>
        )}
        {toolCalls.map(({ name, args }, index) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: a call need not have an id.
          <Foldout key={index} title={name} summary={formatPreview(args)} text={JSON.stringify(args, null, 2) ?? ""} />
        ))}
      </div>
    </div>
  );
}

function Foldout({ title, summary, text }: { title: string; summary: string; text: string }): ReactElement {
  return (
    <details className="mono">
      <summary className="truncate">
        <strong>{title}</strong> <span className="muted">{summary}</span>
      </summary>
      <p>{truncateText(text, MAX_TEXT_LENGTH)}</p>
    </details>
  );
}
