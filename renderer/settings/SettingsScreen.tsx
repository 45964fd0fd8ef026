import "./settings.css";
import type { ReactElement } from "react";
import type { Settings } from "../../shared/settings.ts";
import { OPTIONAL_LINES } from "../runs/cleanup-text.ts";
import { updateSettings, useSettings } from "../state/settings-store.ts";
import { InlineField, NumberField, Segmented, Switch } from "../ui/fields.tsx";
import { LoadingState } from "../ui/states.tsx";
import { CheckpointerSection } from "./CheckpointerSection.tsx";
import { DirectoriesSection } from "./DirectoriesSection.tsx";
import { ScheduleSection } from "./ScheduleSection.tsx";
import { Section } from "./Section.tsx";

const THEMES = [
  { value: "system", label: "System" },
  { value: "light", label: "Light" },
  { value: "dark", label: "Dark" },
] as const;

interface DaysProps {
  settings: Settings;
  name: "idleDays" | "compressDays" | "archiveDays" | "undoDays";
  label: string;
  description: string;
  minValue?: number;
}

function DaysField({ settings, name, minValue = 0, ...text }: DaysProps): ReactElement {
  return (
    <NumberField
      {...text}
      unit="days"
      minValue={minValue}
      maxValue={36_500}
      value={settings[name]}
      // An empty field yields NaN, and reverts to the saved value.
      onChange={days => Number.isNaN(days) || updateSettings({ [name]: days })}
    />
  );
}

export function SettingsScreen(): ReactElement {
  const { settings } = useSettings();
  if (!settings) return <LoadingState label="Reading settings…" />;
  return (
    <div className="settings">
      <h1>Settings</h1>
      <DirectoriesSection directories={settings.directories} />
      <Section title="Idle days">
        <DaysField
          settings={settings}
          name="compressDays"
          label="Compress sessions idle for"
          description="Codex. Even at 0 days, no action changes a session written in the last 5 minutes."
        />
        <DaysField
          settings={settings}
          name="archiveDays"
          label="Archive sessions idle for"
          description="omp, pi and Claude Code. Pinned sessions stay. So does each project's newest, for 90 idle days."
        />
        <DaysField
          settings={settings}
          name="idleDays"
          label="Strip sessions idle for"
          description="omp and pi. It applies to the Strip button, and to the clean-up if that strips."
        />
      </Section>
      <Section title="Also in the clean-up">
        {OPTIONAL_LINES.map(({ setting, label, description }) => (
          <Switch
            key={setting}
            label={label}
            description={description}
            isSelected={settings[setting]}
            onChange={isOn => updateSettings({ [setting]: isOn })}
          />
        ))}
      </Section>
      <Section title="Undo">
        <Switch
          label="Keep undo data"
          description="Saves what a strip, a deletion or a prune removes. Without it they are final, and ask first."
          isSelected={settings.undo}
          onChange={undo => updateSettings({ undo })}
        />
        <DaysField
          settings={settings}
          name="undoDays"
          minValue={1}
          label="Keep it for"
          description="The space that it holds comes back when it expires."
        />
      </Section>
      <ScheduleSection />
      <CheckpointerSection config={settings.checkpointer} />
      <Section title="Appearance">
        <InlineField label="Theme">
          <Segmented
            label="Theme"
            options={THEMES}
            value={settings.theme}
            onChange={theme => updateSettings({ theme })}
          />
        </InlineField>
      </Section>
    </div>
  );
}
