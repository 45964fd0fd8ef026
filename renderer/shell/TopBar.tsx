import { FlaskConical, GitCommitHorizontal, HardDrive, type LucideIcon, Settings2 } from "lucide-react";
import type { ReactElement } from "react";
import type { Screen } from "../../shared/ipc.ts";
import { showScreen, useNavigation } from "../state/navigation.ts";
import { setSamplesEnabled, useSessions } from "../state/sessions-store.ts";
import { Button } from "../ui/Button.tsx";
import logo from "./logo.svg";

const TABS: { screen: Screen; label: string; icon: LucideIcon }[] = [
  { screen: "sessions", label: "Sessions", icon: HardDrive },
  { screen: "timeline", label: "Timeline", icon: GitCommitHorizontal },
  { screen: "settings", label: "Settings", icon: Settings2 },
];

export function TopBar(): ReactElement {
  const current = useNavigation(state => state.screen);
  const samples = useSessions(state => state.overview.samples);
  return (
    <header className="top-bar cluster">
      <img src={logo} alt="Ballast" width={22} height={22} />
      <nav className="tabs grow" aria-label="Screens">
        {TABS.map(({ screen, label, icon }) => (
          <Button
            key={screen}
            variant="quiet"
            icon={icon}
            aria-current={screen === current ? "page" : undefined}
            onPress={() => showScreen(screen)}
          >
            {label}
          </Button>
        ))}
      </nav>
      {samples && (
        <div className="samples-indicator cluster tone-warning">
          <FlaskConical aria-hidden className="toned" />
          <strong className="toned">Sample data</strong>
          <span className="muted">None of your files are shown or changed.</span>
          <Button variant="link" onPress={() => setSamplesEnabled(false)}>
            Leave samples
          </Button>
        </div>
      )}
    </header>
  );
}
