import "./timeline.css";
import { useIsMutating } from "@tanstack/react-query";
import { type ReactElement, type ReactNode, useEffect, useMemo } from "react";
import type { SourceList as Sources, SourceView } from "../../shared/thread-sources.ts";
import { useNavigation } from "../state/navigation.ts";
import { Banner, ErrorState, Spinner } from "../ui/states.tsx";
import { EditDialog } from "./actions/EditDialog.tsx";
import { ForkDialog } from "./actions/ForkDialog.tsx";
import { ImportDialog } from "./actions/ImportDialog.tsx";
import { TRANSFER_KEY } from "./actions/mutations.ts";
import { PruneDialog } from "./actions/PruneDialog.tsx";
import { ThreadList } from "./list/ThreadList.tsx";
import { SourceContext, useSourcesQuery, useThreadsQuery } from "./queries.ts";
import { SelectionPane } from "./SelectionPane.tsx";
import { EmptySource } from "./sources/EmptySource.tsx";
import { RedisDialog } from "./sources/RedisDialog.tsx";
import { SourceList } from "./sources/SourceList.tsx";
import { ThreadPane } from "./ThreadPane.tsx";
import { selectSource, showThread, useTimeline } from "./timeline-store.ts";

export function TimelineScreen(): ReactNode {
  const { data, error } = useSourcesQuery();
  const sourceId = useTimeline(state => state.sourceId);
  const navigation = useNavigation();
  const source = data?.sources.find(({ id }) => id === sourceId);
  const checkpointerId = data?.sources[0].id;

  useEffect(() => {
    if (checkpointerId !== undefined && !source) selectSource(checkpointerId);
  }, [checkpointerId, source]);
  useEffect(() => {
    if (checkpointerId === undefined || navigation.threadId === undefined) return;
    selectSource(checkpointerId);
    showThread(navigation.threadId);
  }, [checkpointerId, navigation]);

  if (error) return <ErrorState title="The checkpointer cannot be used" message={error.message} />;
  return data && source && <Timeline sources={data} source={source} />;
}

function Timeline({ sources, source }: { sources: Sources; source: SourceView }): ReactElement {
  const { data, error } = useThreadsQuery(source.id);
  const context = useMemo(() => ({ threads: new Map(), remainingCount: 0, ...data, source }), [data, source]);
  const shownId = useTimeline(state => (state.selectedIds.size > 1 ? undefined : state.activeId));
  const isTransferring = useIsMutating({ mutationKey: TRANSFER_KEY }) > 0;
  const isEmpty = context.threads.size === 0;
  const threadPane = shownId === undefined ? <SelectionPane /> : <ThreadPane key={shownId} threadId={shownId} />;
  return (
    <SourceContext value={context}>
      <div className="screen timeline">
        <h1 className="visually-hidden">Timeline</h1>
        <div className="timeline-panes">
          <div className="timeline-sidebar">
            <SourceList {...sources} />
            <ThreadList key={source.id} />
          </div>
          <div key={source.id} className="source-pane">
            {source.notice && source.notice !== error?.message && <Banner tone="warning">{source.notice}</Banner>}
            {error && !isEmpty && (
              <Banner tone="danger">{error.message} This is what was last seen; Ballast keeps trying.</Banner>
            )}
            {isEmpty ? <EmptySource error={error} /> : threadPane}
            {isTransferring && <Banner actions={<Spinner />}>Copying threads…</Banner>}
          </div>
        </div>
        <TimelineDialog />
      </div>
    </SourceContext>
  );
}

function TimelineDialog(): ReactElement | null {
  const dialog = useTimeline(state => state.dialog);
  if (!dialog) return null;
  switch (dialog.kind) {
    case "fork":
      return <ForkDialog {...dialog} />;
    case "redis":
      return <RedisDialog saved={dialog.saved} />;
    case "import":
      return <ImportDialog />;
    case "prune":
      return <PruneDialog />;
    case "rewind":
    case "keep":
    case "delete":
      return <EditDialog initialEdit={dialog} />;
  }
}
