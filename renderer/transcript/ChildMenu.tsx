import { Bot } from "lucide-react";
import type { ReactElement } from "react";
import { Menu, MenuItem, MenuTrigger, Popover } from "react-aria-components";
import { formatBytes } from "../../shared/format.ts";
import type { SessionRow } from "../../shared/sessions.ts";
import { openTranscript } from "../state/navigation.ts";
import { Button } from "../ui/Button.tsx";
import { formatChildCounts } from "./heading-text.ts";

/** Opens one of a session's subagents or linked sessions. */
export function ChildMenu({ childRows }: { childRows: SessionRow[] }): ReactElement {
  return (
    <MenuTrigger>
      <Button icon={Bot}>{formatChildCounts(childRows)}</Button>
      <Popover className="popover child-menu" placement="bottom end" offset={4}>
        <Menu items={childRows}>
          {({ id, title, size }) => (
            <MenuItem className="option" textValue={title} onAction={() => openTranscript(id)}>
              <bdi className="truncate grow">{title}</bdi>
              <span className="amount muted">{formatBytes(size)}</span>
            </MenuItem>
          )}
        </Menu>
      </Popover>
    </MenuTrigger>
  );
}
