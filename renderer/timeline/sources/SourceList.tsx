import { Database, FolderOpen, History, Plus, Server, X } from "lucide-react";
import type { ReactElement } from "react";
import type { SourceList as Sources, SourceView } from "../../../shared/thread-sources.ts";
import { callMain } from "../../bridge.ts";
import { reportFailure } from "../../state/notices.ts";
import { IconButton } from "../../ui/Button.tsx";
import { refetchTimeline, showSource } from "../queries.ts";
import { selectSource, setDialog, useTimeline } from "../timeline-store.ts";
import "./sources.css";

const FORMAT_LABELS: Partial<Record<SourceView["kind"], string>> = {
  langgraph: "LangGraph",
  nexus: "nexus-ai-pro",
  ballast: "Ballast",
  redis: "Redis",
};

export const pickStoreFile = (): void => reportFailure(callMain("sources.pickFile").then(showSource));

export function SourceList({ sources, suggestions }: Sources): ReactElement {
  const selectedId = useTimeline(state => state.sourceId);
  return (
    <nav className="source-list" aria-label="Sources">
      <header className="cluster">
        <h2 className="grow">Sources</h2>
        <IconButton icon={FolderOpen} label="Open a store…" onPress={pickStoreFile} />
        <IconButton icon={Server} label="Connect to Redis…" onPress={() => setDialog({ kind: "redis" })} />
      </header>
      <ul>
        {sources.map(({ id, kind, label, location, isCheckpointer }) => {
          const Icon = isCheckpointer ? History : kind === "redis" ? Server : Database;
          return (
            <li key={id}>
              <button
                type="button"
                title={location}
                aria-current={id === selectedId}
                onClick={() => id === selectedId || selectSource(id)}
              >
                <Icon aria-hidden />
                <span className="truncate name">{label}</span>
                <span className="truncate muted small">{isCheckpointer ? location : FORMAT_LABELS[kind]}</span>
              </button>
              {!isCheckpointer && (
                <IconButton
                  icon={X}
                  label={`Close ${label}`}
                  onPress={() => reportFailure(callMain("sources.close", id).then(refetchTimeline))}
                />
              )}
            </li>
          );
        })}
        {suggestions.map(({ label, path }) => (
          <li key={path}>
            <button
              type="button"
              title={path}
              onClick={() => reportFailure(callMain("sources.openSuggestion", path).then(showSource))}
            >
              <Plus aria-hidden />
              <span className="truncate name">{label}</span>
              <span className="truncate muted small">Found on this computer</span>
            </button>
          </li>
        ))}
      </ul>
    </nav>
  );
}
