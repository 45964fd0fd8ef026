import type { ReactElement } from "react";
import { useRunActive } from "../runs/run-store.ts";
import { Button } from "../ui/Button.tsx";
import { listRunCommands } from "./actions.ts";
import type { Group } from "./groups.ts";

/** A button for each action that can run on `groups`. */
export function SessionActions({ groups }: { groups: Group[] }): ReactElement {
  const isRunActive = useRunActive();
  const commands = listRunCommands(groups).filter(command => command.execute);
  return (
    <>
      {commands.map(({ label, detail, execute }) => (
        <Button key={label} isDisabled={isRunActive} onPress={execute}>
          {detail ? `${label} · ${detail}` : label}
        </Button>
      ))}
    </>
  );
}
