import { create } from "zustand";
import type { Screen } from "../../shared/ipc.ts";

interface Navigation {
  screen: Screen;
  /** The transcript that is open over the Sessions screen. */
  sessionId?: string;
  /** The 0-based line of the message at which the transcript opens: `Message.position.line`. */
  line?: number;
  /** The thread that the Timeline opens. */
  threadId?: string;
}

export const useNavigation = create<Navigation>(() => ({ screen: "sessions" }));

export const showScreen = (screen: Screen): void => useNavigation.setState({ screen }, true);

export const openTranscript = (sessionId: string, line?: number): void =>
  useNavigation.setState({ screen: "sessions", sessionId, line }, true);

export const openThread = (threadId: string): void => useNavigation.setState({ screen: "timeline", threadId }, true);
