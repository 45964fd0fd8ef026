import { useQuery } from "@tanstack/react-query";
import { type ReactElement, useState } from "react";
import { formatBytes, formatQuantity } from "../../../shared/format.ts";
import type { PrunePreview } from "../../../shared/thread-edits.ts";
import { formatPruneCounts } from "../../../shared/thread-text.ts";
import { callMain } from "../../bridge.ts";
import { showRun, useRunActive } from "../../runs/run-store.ts";
import { useSettings } from "../../state/settings-store.ts";
import { Button } from "../../ui/Button.tsx";
import { Dialog } from "../../ui/Dialog.tsx";
import { Banner, Spinner } from "../../ui/states.tsx";
import { useSource } from "../queries.ts";
import { setDialog } from "../timeline-store.ts";
import { CountField, parseCount } from "./CountField.tsx";

const MAX_LISTED_THREADS = 50;

export function PruneDialog(): ReactElement {
  const { source } = useSource();
  const { undo: keepsUndoData, undoDays } = useSettings(state => state.settings) ?? { undo: true, undoDays: 0 };
  const isRunActive = useRunActive();
  const [keepText, setKeepText] = useState("10");
  const [idleText, setIdleText] = useState("");
  const rules = { keepCount: parseCount(keepText, 1), idleDays: parseCount(idleText, 1) };
  const hasInvalidText = (keepText.trim() !== "" && !rules.keepCount) || (idleText.trim() !== "" && !rules.idleDays);
  const isValid = !hasInvalidText && (rules.keepCount ?? rules.idleDays) !== undefined;
  const { data, error } = useQuery({
    queryKey: ["prune preview", source.id, rules, isValid],
    async queryFn({ signal }) {
      signal.addEventListener("abort", () => callMain("prune.cancelPreview"));
      return (await callMain("prune.preview", { sourceId: source.id, ...rules })) ?? null;
    },
    enabled: isValid,
  });

  function startPrune(): void {
    if (data) showRun(callMain("prune.start", { planId: data.planId, withoutUndo: !keepsUndoData }));
    setDialog(undefined);
  }

  const isDisabled = !data || data.size + data.unusedSize === 0 || isRunActive;
  return (
    <Dialog
      title={`Prune ${source.label}`}
      onClose={() => setDialog(undefined)}
      actions={
        <Button variant={keepsUndoData ? "primary" : "danger"} isDisabled={isDisabled} onPress={startPrune}>
          Prune
        </Button>
      }
    >
      <CountField
        label="In each thread, keep the last"
        unit="steps"
        placeholder="All"
        value={keepText}
        onChange={setKeepText}
      />
      <CountField
        label="Delete completed threads idle for"
        unit="days"
        placeholder="Never"
        value={idleText}
        onChange={setIdleText}
      />
      <div className="prune-summary" role="status">
        {!isValid && <strong>Enter a whole number from 1 for at least one rule.</strong>}
        {isValid && !data && !error && (
          <p className="cluster muted">
            <Spinner /> Reading the store…
          </p>
        )}
        {data && <PruneSummary {...data} />}
        {error && <Banner tone="danger">{error.message}</Banner>}
      </div>
      <p className="muted">
        Every thread that stays can still be resumed. The application may keep running: its writes wait while the file
        shrinks.{" "}
        {keepsUndoData
          ? `The removed steps are kept, compressed, for ${formatQuantity(undoDays, "day")}, so that you can undo it.`
          : "Undo is off in Settings, so this is final."}
      </p>
    </Dialog>
  );
}

function PruneSummary(preview: PrunePreview): ReactElement {
  const { stepCount, size, unusedSize, storeSize, skipped } = preview;
  return (
    <>
      <strong>
        {size + unusedSize > 0
          ? `Frees about ${formatBytes(size + unusedSize)} of ${formatBytes(storeSize)}`
          : "Nothing to free"}
      </strong>
      <p>{stepCount > 0 ? `Removes ${formatPruneCounts(preview)}.` : "No step would be removed."}</p>
      {skipped.length > 0 && (
        <details>
          <summary>{formatQuantity(skipped.length, "thread")} spared</summary>
          {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it. */}
          <ul className="small selectable" tabIndex={0}>
            {skipped.slice(0, MAX_LISTED_THREADS).map(({ threadId, reason }) => (
              <li key={threadId}>
                <strong>{threadId}</strong> <span className="muted">{reason}</span>
              </li>
            ))}
          </ul>
        </details>
      )}
    </>
  );
}
