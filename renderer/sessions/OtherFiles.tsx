import { FolderOpen, FolderSearch } from "lucide-react";
import { type ReactElement, useRef } from "react";
import { AGENT_LABELS } from "../../shared/agents.ts";
import { formatBytes, formatCount, formatQuantity } from "../../shared/format.ts";
import { isDeletableKind, OTHER_FILE_KINDS, type OtherFileRow } from "../../shared/other-files.ts";
import type { DiskUsage } from "../../shared/overview.ts";
import { ScreenBar } from "../runs/RunBar.tsx";
import { requestRun } from "../runs/run-store.ts";
import { useFocusFallback } from "../runs/use-focus-fallback.ts";
import { useSessions } from "../state/sessions-store.ts";
import { Button } from "../ui/Button.tsx";
import { PathText } from "../ui/PathText.tsx";
import { EmptyState, LoadingState } from "../ui/states.tsx";
import { VirtualList } from "../ui/VirtualList.tsx";
import { revealFile } from "./actions.ts";
import { useView } from "./view-store.ts";

function Cells({ path, kind, advice, agent, size, count }: OtherFileRow): ReactElement {
  return (
    <div className="other-cells grow">
      <span className="cluster">
        <PathText path={path} />
        {count > 1 && <span className="badge">{formatQuantity(count, "file")}</span>}
      </span>
      <span className="truncate">{OTHER_FILE_KINDS[kind].label}</span>
      <span className="truncate muted" title={advice}>
        {advice}
      </span>
      <span className="muted">{AGENT_LABELS[agent]}</span>
      <span className="amount">{formatBytes(size)}</span>
    </div>
  );
}

function FileActions({ id, kind, advice, size, count }: OtherFileRow): ReactElement {
  const deleteFiles = (): void =>
    requestRun({
      request: { kind: "delete", ids: [id] },
      kinds: ["delete"],
      quantity: formatQuantity(count, "file"),
      bytes: size,
    });
  return (
    <>
      <p className="small selectable grow">{advice}</p>
      {isDeletableKind(kind) && <Button onPress={deleteFiles}>Delete</Button>}
      <Button icon={FolderOpen} onPress={() => revealFile(id)}>
        Show in file manager
      </Button>
    </>
  );
}

function FileList({ otherRows, otherRowCount, otherBytes }: DiskUsage): ReactElement {
  const { otherId, filter } = useView();
  const listRef = useRef<HTMLDivElement>(null);
  useFocusFallback(listRef);
  const search = filter.search.trim().toLowerCase();
  const rows = otherRows.filter(
    ({ agent, path }) => agent === (filter.agent ?? agent) && path.toLowerCase().includes(search),
  );
  const activeIndex = rows.findIndex(row => row.id === otherId);
  return (
    <>
      {rows.length === 0 && <EmptyState icon={FolderSearch} title="No other files" />}
      {rows.length > 0 && (
        <div className="other-files">
          <div className="other-cells table-heading" aria-hidden>
            <span>Path</span>
            <span>What it is</span>
            <span>What to do</span>
            <span>Agent</span>
            <span className="amount">Size</span>
          </div>
          <VirtualList
            label="Other files"
            ref={listRef}
            count={rows.length}
            list={{ activeIndex, getItem: index => rows[index] }}
            onActivate={index => useView.setState({ otherId: rows[index].id })}
          >
            {row => <Cells {...row} />}
          </VirtualList>
        </div>
      )}
      <ScreenBar label="Selection">
        {activeIndex >= 0 ? (
          <FileActions {...rows[activeIndex]} />
        ) : (
          <p className="muted small">
            {formatBytes(otherBytes)} in files that are no session
            {otherRowCount > otherRows.length &&
              ` · the largest ${otherRows.length} of ${formatCount(otherRowCount)} are listed`}
          </p>
        )}
      </ScreenBar>
    </>
  );
}

/** The files in the agents' directories that are no session, largest first. */
export function OtherFiles(): ReactElement {
  const usage = useSessions(state => state.overview.usage);
  return usage ? <FileList {...usage} /> : <LoadingState label="Measuring other files…" />;
}
