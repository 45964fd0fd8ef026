import { create } from "zustand";
import { getErrorMessage } from "../../shared/format.ts";
import type { Events } from "../../shared/ipc.ts";

export const useNotice = create<{ notice?: Events["notice"] }>(() => ({}));

export const showNotice = (notice: Events["notice"] | undefined): void => useNotice.setState({ notice });

/** Shows a rejection of `action` as an error toast. */
export function reportFailure(action: Promise<unknown>): void {
  action.catch(error => showNotice({ message: getErrorMessage(error), failed: true }));
}
