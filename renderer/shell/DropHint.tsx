import { FolderPlus } from "lucide-react";
import { type ReactElement, useEffect, useState } from "react";
import { EmptyState } from "../ui/states.tsx";

/** Displays the drop target. The preload handles the drop, so that the page never supplies a path. */
export function DropHint(): ReactElement | false {
  const [isDragging, setIsDragging] = useState(false);
  useEffect(() => {
    const listeners = new AbortController();
    const { signal } = listeners;
    const acceptFileDrag = (event: DragEvent): void => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      setIsDragging(true);
    };
    window.addEventListener("dragover", acceptFileDrag, { signal });
    window.addEventListener("dragleave", event => event.relatedTarget || setIsDragging(false), { signal });
    window.addEventListener("drop", () => setIsDragging(false), { signal });
    return () => listeners.abort();
  }, []);
  return (
    isDragging && (
      <div className="drop-hint">
        <EmptyState icon={FolderPlus} title="Drop a directory to add it, or a checkpoint store to open it" />
      </div>
    )
  );
}
