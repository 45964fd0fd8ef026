import { FolderPlus, FolderSearch } from "lucide-react";
import type { ReactElement } from "react";
import { setSamplesEnabled, useSessions } from "../state/sessions-store.ts";
import { addDirectory } from "../state/settings-store.ts";
import { Button } from "../ui/Button.tsx";
import { PathText } from "../ui/PathText.tsx";
import { EmptyState } from "../ui/states.tsx";

export function NoSessions(): ReactElement {
  const directories = useSessions(state => state.overview.directories);
  const actions = (
    <>
      <Button variant="primary" icon={FolderPlus} onPress={addDirectory}>
        Add a directory
      </Button>
      <Button onPress={() => setSamplesEnabled(true)}>Try with sample data</Button>
    </>
  );
  return (
    <EmptyState icon={FolderSearch} title="No sessions found" actions={actions}>
      <p>
        Ballast gives back the disk space that the sessions of omp, pi, Codex and Claude Code take. It looked in these
        directories:
      </p>
      <ul className="directory-list small selectable">
        {directories.map(({ path, exists }) => (
          <li key={path} className="cluster">
            <PathText path={path} />
            <span className="badge">{exists ? "No sessions" : "Not found"}</span>
          </li>
        ))}
      </ul>
      <p>If yours are somewhere else, add that directory or drop it on this window.</p>
    </EmptyState>
  );
}
