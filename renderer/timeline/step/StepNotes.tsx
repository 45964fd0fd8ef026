import type { ReactElement } from "react";
import { formatQuantity } from "../../../shared/format.ts";
import type { CheckpointView } from "../../../shared/threads.ts";
import { Button } from "../../ui/Button.tsx";
import { Banner } from "../../ui/states.tsx";
import { truncateText } from "../../ui/text.ts";
import { useSource } from "../queries.ts";
import { showThread } from "../timeline-store.ts";

const MAX_NOTE_COUNT = 12;
const MAX_TEXT_LENGTH = 600;

/** A step's errors, questions, breakpoint and subgraphs. */
export function StepNotes({ step }: { step: CheckpointView }): ReactElement | undefined {
  const { errors, questions, breakpoint, incompleteChannels = [] } = step;
  const { threads } = useSource();
  const subgraphs = step.subgraphs.filter(({ threadId }) => threads.has(threadId)).slice(0, MAX_NOTE_COUNT);
  if (!breakpoint && errors.length + incompleteChannels.length + questions.length + subgraphs.length === 0)
    return undefined;
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it may scroll, so the keyboard must reach it.
    <section className="step-notes stack" aria-label="Notes" tabIndex={0}>
      {errors.slice(0, MAX_NOTE_COUNT).map((error, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: an error has no id.
        <Banner key={index} tone="danger">
          <strong>{truncateText(error.name, MAX_TEXT_LENGTH)}</strong> {truncateText(error.message, MAX_TEXT_LENGTH)}
        </Banner>
      ))}
      {questions.slice(0, MAX_NOTE_COUNT).map(({ node, reason, payload }, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: a question need not have an id.
        <Banner key={index} tone="warning">
          <strong>{node ? `${truncateText(node, MAX_TEXT_LENGTH)} asks:` : "Question:"}</strong>{" "}
          {truncateText(reason, MAX_TEXT_LENGTH)}
          {payload && <p className="mono muted">{truncateText(payload, MAX_TEXT_LENGTH)}</p>}
        </Banner>
      ))}
      {questions.length > MAX_NOTE_COUNT && (
        <p className="muted">And {formatQuantity(questions.length - MAX_NOTE_COUNT, "more question")}.</p>
      )}
      {incompleteChannels.length > 0 && (
        <Banner tone="warning">
          <strong>{incompleteChannels.join(", ")}</strong> is incomplete at this step: its earlier writes were pruned.
        </Banner>
      )}
      {breakpoint && (
        <Banner>
          Stopped at a breakpoint {breakpoint.when}{" "}
          <strong>{truncateText(breakpoint.nodes.join(", "), MAX_TEXT_LENGTH)}</strong>.
        </Banner>
      )}
      {subgraphs.length > 0 && (
        <p className="cluster subgraph-links">
          <span className="muted">Subgraphs</span>
          {subgraphs.map(({ threadId, label }) => (
            <Button key={threadId} variant="link" onPress={() => showThread(threadId)}>
              {label}
            </Button>
          ))}
        </p>
      )}
    </section>
  );
}
