import type { ReactElement } from "react";
import type { RecordProblem } from "../../../shared/threads.ts";
import { Banner } from "../../ui/states.tsx";

export function UnreadableRecord({ message, excerpt }: RecordProblem): ReactElement {
  return (
    <div className="step-notes stack">
      <Banner tone="warning">{message}</Banner>
      {excerpt && <p className="record-excerpt mono selectable">{excerpt}</p>}
    </div>
  );
}
