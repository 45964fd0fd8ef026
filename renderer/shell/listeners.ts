import type { MenuCommand } from "../../shared/ipc.ts";
import { subscribeToMain } from "../bridge.ts";
import { subscribeToRuns } from "../runs/run-store.ts";
import { showScreen, useNavigation } from "../state/navigation.ts";
import { showNotice, useNotice } from "../state/notices.ts";
import { rescan, subscribeToSessions } from "../state/sessions-store.ts";
import { addDirectory, subscribeToSettings } from "../state/settings-store.ts";
import { showSource } from "../timeline/queries.ts";
import { suppressButtonDoubleClicks } from "./double-click.ts";

function handleMenuCommand(command: MenuCommand): void {
  if (command === "add-directory") addDirectory();
  else if (command === "rescan") rescan();
  else if (command === "find") document.querySelector<HTMLInputElement>("main input[type=search]")?.focus();
  else showScreen(command);
}

/** A number field commits on blur, which neither unmounting it nor closing the window fires. */
const commitFocusedInput = (): void => document.querySelector<HTMLInputElement>("input:focus")?.blur();

/** Subscribes to the main process and to global events. */
export function registerListeners(): void {
  subscribeToSessions();
  subscribeToSettings();
  subscribeToRuns();
  subscribeToMain("command", handleMenuCommand);
  subscribeToMain("source", sourceId => showSource(sourceId).then(() => showScreen("timeline")));
  subscribeToMain("notice", showNotice);
  suppressButtonDoubleClicks();
  window.addEventListener("beforeunload", commitFocusedInput);
  useNavigation.subscribe(({ screen, sessionId }, previous) => {
    if (screen === previous.screen && sessionId === previous.sessionId) return;
    commitFocusedInput();
    if (useNotice.getState().notice?.failed) showNotice(undefined);
  });
}
