import { type ReactElement, useRef } from "react";
import { Menu, MenuItem, Popover } from "react-aria-components";

export interface Command {
  label: string;
  /** Shown after the label: a figure, or why it is disabled. */
  detail?: string;
  /** Absent if it is disabled. */
  execute?: () => void;
}

export interface MenuPosition {
  left: number;
  top: number;
}

type Props = { label: string; position: MenuPosition; commands: Command[]; onClose: () => void };

/** Open for as long as it is rendered. `position` is in viewport coordinates. */
export function ContextMenu({ label, position, commands, onClose }: Props): ReactElement {
  const anchorRef = useRef<HTMLSpanElement>(null);
  return (
    <>
      <span ref={anchorRef} style={{ position: "fixed", ...position }} />
      <Popover
        isOpen
        triggerRef={anchorRef}
        aria-label={label}
        className="popover"
        placement="bottom start"
        offset={2}
        onOpenChange={onClose}
      >
        <Menu aria-label={label} autoFocus="first" onClose={onClose}>
          {commands.map(({ label, detail, execute }) => (
            <MenuItem key={label} className="option" textValue={label} isDisabled={!execute} onAction={execute}>
              <span className="grow">{label}</span> {detail && <span className="muted small">{detail}</span>}
            </MenuItem>
          ))}
        </Menu>
      </Popover>
    </>
  );
}
