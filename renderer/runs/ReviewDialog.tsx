import { type ReactElement, useState } from "react";
import { formatBytes } from "../../shared/format.ts";
import { RUN_LABELS, type RunView } from "../../shared/runs.ts";
import { callMain } from "../bridge.ts";
import { Button } from "../ui/Button.tsx";
import { Dialog } from "../ui/Dialog.tsx";
import { PathText } from "../ui/PathText.tsx";
import { Banner } from "../ui/states.tsx";
import { usePagedList } from "../ui/use-paged-list.ts";
import { VirtualList } from "../ui/VirtualList.tsx";
import { discardRun, resumeRun, showDialog } from "./run-store.ts";
import { formatPlannedQuantity, STRIP_WARNING } from "./run-text.ts";

export function ReviewDialog({ run }: { run: RunView }): ReactElement {
  const { id, kind, totals } = run;
  const [activeIndex, setActiveIndex] = useState(0);
  const list = usePagedList(activeIndex, {
    queryKey: ["plan", id],
    fetchPage: range => callMain("runs.plan", { id, ...range }),
  });
  const { name } = RUN_LABELS[kind];
  const selected = list.getItem(activeIndex);
  return (
    <Dialog
      wide
      title={`Review the ${name.toLowerCase()}`}
      closeLabel="Later"
      onClose={() => showDialog(undefined)}
      actions={
        <>
          <Button onPress={() => discardRun(id)}>Discard</Button>
          <Button variant="primary" onPress={() => resumeRun(id)}>
            {name} {formatPlannedQuantity(run)} · {formatBytes(totals.forecastBytes)}
          </Button>
        </>
      }
    >
      <p className="muted">
        Nothing has changed yet, and each file is checked again when you go on. {kind === "strip" && STRIP_WARNING}
      </p>
      {list.page?.isIrreversible && (
        <Banner tone="warning">This run keeps no undo data, so it cannot be taken back.</Banner>
      )}
      {run.warnings.map(warning => (
        <Banner key={warning} tone="warning">
          {warning}
        </Banner>
      ))}
      {list.error && <Banner tone="danger">{list.error.message}</Banner>}
      <div className="file-list">
        <div className="file-heading cluster small muted" aria-hidden>
          <span className="grow">Session or subagent</span>
          <span className="amount">Size</span>
          <span className="amount">Saving</span>
        </div>
        <VirtualList label="Planned files" count={list.page?.total ?? 0} list={list} onActivate={setActiveIndex}>
          {file => (
            <>
              <span className="truncate grow">{file.title}</span>
              <span className="amount muted">{formatBytes(file.size)}</span>
              <span className="amount">{formatBytes(file.forecastBytes)}</span>
            </>
          )}
        </VirtualList>
        <p className="file-detail cluster small muted selectable">{selected && <PathText path={selected.path} />}</p>
      </div>
    </Dialog>
  );
}
