import { Download, Scissors, Trash2 } from "lucide-react";
import type { ReactElement } from "react";
import { Button, IconButton } from "../../ui/Button.tsx";
import { isEditable, useSource } from "../queries.ts";
import { setDialog } from "../timeline-store.ts";
import { useTransfer } from "./mutations.ts";

const DEFAULT_KEEP_COUNT = 10;

interface Props {
  threadIds: string[];
  compact?: boolean;
  canExport?: boolean;
  canTrim?: boolean;
}

/** The actions on one or more whole threads. */
export function ThreadActions({ threadIds, compact, canExport = true, canTrim = true }: Props): ReactElement[] {
  const { source } = useSource();
  const exportThreads = useTransfer(threadIds);
  const trimThreads = (): void => setDialog({ kind: "keep", threadIds, count: DEFAULT_KEEP_COUNT });
  const actions = [
    source.kind !== "langgraph" && canExport && { icon: Download, label: "Export…", onPress: exportThreads },
    isEditable(source) && canTrim && { icon: Scissors, label: "Keep the last steps…", onPress: trimThreads },
    isEditable(source) && { icon: Trash2, label: "Delete…", onPress: () => setDialog({ kind: "delete", threadIds }) },
  ].filter(action => action !== false);
  return actions.map(({ label, ...action }) =>
    compact ? (
      <IconButton key={label} label={label} {...action} />
    ) : (
      <Button key={label} {...action}>
        {label}
      </Button>
    ),
  );
}
