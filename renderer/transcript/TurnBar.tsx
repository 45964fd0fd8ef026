import type { CSSProperties, ReactElement } from "react";
import type { TurnSlice } from "../../shared/transcript.ts";

/** A slice's bytes by kind, in the colours of the breakdown. */
export function TurnBar({ slice, style }: { slice: TurnSlice; style: CSSProperties }): ReactElement {
  const { bytes, messageBytes, replayBytes, toolResultBytes, compactionBytes } = slice;
  const conversationBytes = Math.max(0, messageBytes - replayBytes - toolResultBytes - compactionBytes);
  const eventBytes = Math.max(0, bytes - replayBytes - toolResultBytes - compactionBytes - conversationBytes);
  return (
    <span className="turn-bar" style={style}>
      <span style={{ flexGrow: replayBytes, background: "var(--kind-replay)" }} />
      <span style={{ flexGrow: eventBytes, background: "var(--kind-events)" }} />
      <span style={{ flexGrow: toolResultBytes, background: "var(--kind-toolResults)" }} />
      <span style={{ flexGrow: compactionBytes, background: "var(--kind-compactions)" }} />
      <span style={{ flexGrow: conversationBytes, background: "var(--kind-conversation)" }} />
    </span>
  );
}
