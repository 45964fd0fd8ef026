import { GitFork, History } from "lucide-react";
import { type ReactElement, useMemo, useRef } from "react";
import { formatTasks } from "../../../shared/thread-text.ts";
import { Button } from "../../ui/Button.tsx";
import { Segmented } from "../../ui/fields.tsx";
import { ErrorState, LoadingState } from "../../ui/states.tsx";
import { TIME_FORMAT } from "../../ui/time.ts";
import type { StepLayout } from "../graph/layout.ts";
import { isEditable, useSource } from "../queries.ts";
import { setDialog } from "../timeline-store.ts";
import { Conversations } from "./Conversations.tsx";
import { findConversations } from "./messages.ts";
import { StepNotes } from "./StepNotes.tsx";
import { ChangesTree, NamedValuesTree, StateTree } from "./StepValues.tsx";
import { UnreadableRecord } from "./UnreadableRecord.tsx";
import { useCheckpoint } from "./use-checkpoint.ts";

const TAB_LABELS = {
  conversation: "Conversation",
  state: "State",
  changes: "Changes",
  writes: "Writes",
  fields: "Fields",
};

export type StepTab = keyof typeof TAB_LABELS;

interface Props {
  threadId: string;
  step: StepLayout;
  /** The step that changes are shown against. */
  base: StepLayout | undefined;
  /** Without one, the first tab is shown. */
  selectedTab: StepTab | undefined;
  onTabChange: (tab: StepTab) => void;
  /** Set while an earlier step is shown. */
  onShowHead?: () => void;
}

export function StepPane({ threadId, step, base, selectedTab, onTabChange, onShowHead }: Props): ReactElement {
  const { source } = useSource();
  const { data: current, error, isPlaceholderData } = useCheckpoint(threadId, step);
  const baseQuery = useCheckpoint(threadId, selectedTab === "changes" ? base : undefined);
  const conversations = useMemo(() => findConversations(current?.state ?? {}, current?.deltaChannels), [current]);
  // The tab remains once it has appeared, so that the tabs do not shift from step to step.
  const hasMessages = useRef(false);
  hasMessages.current ||= conversations.length > 0;
  const isHidden: Record<string, boolean> = { conversation: !hasMessages.current, writes: source.kind !== "langgraph" };
  const tabs = Object.entries(TAB_LABELS).flatMap(([value, label]) =>
    isHidden[value] ? [] : [{ value: value as StepTab, label }],
  );
  const tab = selectedTab ?? tabs[0].value;

  const address = { threadId, step: step.step };
  const details = [
    step.createdAt && TIME_FORMAT.format(step.createdAt),
    step.ran?.length && `ran: ${formatTasks(step.ran)}`,
    step.next.length > 0 && `next: ${formatTasks(step.next)}`,
  ];
  const [from, to] = [base ?? step, step].sort((a, b) => a.column - b.column);
  const hints: Partial<Record<StepTab, string>> = {
    changes: base ? `Step ${from.step} → ${to.step}. Hold Shift to pick another step.` : "No earlier step is stored.",
    writes: "The output of the tasks that ran next. It is not part of this step's state.",
  };

  function renderValues(): ReactElement {
    const message = (error ?? baseQuery.error)?.message;
    if (message) return <ErrorState title="This step cannot be read" message={message} />;
    if (!current) return <LoadingState label="Reading the step…" />;
    if (current.problem) return <UnreadableRecord {...current.problem} />;
    if (tab === "conversation") return <Conversations conversations={conversations} />;
    if (tab === "state") return <StateTree step={current} />;
    if (tab !== "changes") return <NamedValuesTree key={tab} label={TAB_LABELS[tab]} values={current[tab] ?? []} />;
    // A placeholder on one side only would show the changes between unrelated steps.
    if (base && (!baseQuery.data || baseQuery.isPlaceholderData !== isPlaceholderData))
      return <LoadingState label="Comparing…" />;
    const [before, after] = from === step && base ? [current, baseQuery.data] : [baseQuery.data, current];
    return <ChangesTree before={before} after={after} />;
  }

  return (
    <section className="step-pane" aria-label="Step" aria-busy={isPlaceholderData}>
      <header className="step-header cluster">
        <h3>Step {step.step}</h3>
        <p className="muted small truncate grow">{details.filter(Boolean).join(" · ")}</p>
        {onShowHead && (
          <Button variant="quiet" onPress={onShowHead}>
            Latest
          </Button>
        )}
        {isEditable(source) && !current?.problem && (
          <>
            <Button icon={GitFork} onPress={() => setDialog({ kind: "fork", ...address })}>
              Fork…
            </Button>
            <Button icon={History} isDisabled={!onShowHead} onPress={() => setDialog({ kind: "rewind", ...address })}>
              Rewind…
            </Button>
          </>
        )}
      </header>
      {current && !error && <StepNotes step={current} />}
      <div className="step-values">
        <div className="step-tabs cluster">
          <Segmented label="Show" options={tabs} value={tab} onChange={onTabChange} />
          <p className="muted small truncate">{hints[tab]}</p>
        </div>
        {renderValues()}
      </div>
    </section>
  );
}
