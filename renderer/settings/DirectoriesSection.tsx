import { Folder, FolderPlus, X } from "lucide-react";
import type { ReactElement } from "react";
import { callMain } from "../bridge.ts";
import { showScreen } from "../state/navigation.ts";
import { reportFailure } from "../state/notices.ts";
import { setSamplesEnabled, useSessions } from "../state/sessions-store.ts";
import { addDirectory } from "../state/settings-store.ts";
import { Button, IconButton } from "../ui/Button.tsx";
import { PathText } from "../ui/PathText.tsx";
import { Section } from "./Section.tsx";

export function DirectoriesSection({ directories }: { directories: string[] }): ReactElement {
  const { directories: searched, samples } = useSessions(state => state.overview);
  const defaultDirectories = samples
    ? []
    : searched.map(directory => directory.path).filter(path => !directories.includes(path));

  function trySamples(): void {
    setSamplesEnabled(true);
    showScreen("sessions");
  }

  return (
    <Section title="Directories">
      {[...defaultDirectories, ...directories].map(path => (
        <div key={path} className="cluster directory-row">
          <Folder aria-hidden className="muted" />
          <PathText path={path} />
          {searched.some(directory => directory.path === path && !directory.exists) && (
            <span className="badge">Not found</span>
          )}
          <span className="grow" />
          {directories.includes(path) ? (
            <IconButton
              icon={X}
              label={`Remove ${path}`}
              onPress={() => reportFailure(callMain("directories.remove", { index: directories.indexOf(path) }))}
            />
          ) : (
            <span className="muted small">Default</span>
          )}
        </div>
      ))}
      <div className="cluster">
        <p className="muted small grow">
          An agent directory, or any directory of sessions. You can also drop one on this window.
        </p>
        {!samples && (
          <Button variant="quiet" onPress={trySamples}>
            Try with sample data
          </Button>
        )}
        <Button icon={FolderPlus} onPress={addDirectory}>
          Add a directory
        </Button>
      </div>
    </Section>
  );
}
