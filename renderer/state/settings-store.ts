import { create } from "zustand";
import type { Request } from "../../shared/ipc.ts";
import type { Settings } from "../../shared/settings.ts";
import { callMain, subscribeToMain } from "../bridge.ts";
import { reportFailure } from "./notices.ts";

/** `settings` is undefined until the main process responds. */
export const useSettings = create<{ settings?: Settings }>(() => ({}));

const setSettings = (settings: Settings): void => useSettings.setState({ settings });

export const updateSettings = (change: Request<"settings.update">): void =>
  reportFailure(callMain("settings.update", change));

export function subscribeToSettings(): void {
  subscribeToMain("settings", setSettings);
  reportFailure(callMain("settings.get").then(setSettings));
}

export const addDirectory = (): void => reportFailure(callMain("directories.pick"));
