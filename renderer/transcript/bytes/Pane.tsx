import type { ReactElement, ReactNode } from "react";

type PaneProps = { title: string; aside?: ReactNode; children: ReactNode };

export function Pane({ title, aside, children }: PaneProps): ReactElement {
  return (
    <div className="pane">
      <div className="pane-heading cluster small muted">
        <h2 className="small grow truncate">{title}</h2>
        {aside}
      </div>
      {children}
    </div>
  );
}
