import { type IpcMainEvent, type IpcMainInvokeEvent, ipcMain } from "electron";
import * as z from "zod/mini";
import { getErrorMessage } from "../../shared/format.ts";
import { type CallName, type Handlers, type Reply, requests } from "../../shared/ipc.ts";
import { CALL_CHANNEL, DROP_CHANNEL } from "./channels.ts";
import { logFailure } from "./log.ts";
import { PAGE_ORIGIN } from "./page-protocol.ts";

const isCallName = (name: unknown): name is CallName => typeof name === "string" && Object.hasOwn(requests, name);

const isFromPage = ({ sender, senderFrame }: IpcMainEvent | IpcMainInvokeEvent): boolean =>
  senderFrame === sender.mainFrame && senderFrame.origin === PAGE_ORIGIN;

export function serveCalls(handlers: Handlers): void {
  ipcMain.handle(CALL_CHANNEL, async (event, name: unknown, request: unknown): Promise<Reply<unknown>> => {
    if (!isFromPage(event)) return { error: "Refused: unknown sender." };
    if (!isCallName(name)) return { error: "Refused: unknown call." };
    const parsed = z.safeParse(requests[name], request);
    if (!parsed.success) return { error: `Refused: malformed request for ${name}.` };
    try {
      const handler = handlers[name] as (request: unknown) => unknown;
      return { value: await handler(parsed.data) };
    } catch (error) {
      logFailure(name, error);
      return { error: getErrorMessage(error) };
    }
  });
}

export function serveDrops(onDrop: (paths: string[]) => void): void {
  ipcMain.on(DROP_CHANNEL, (event, paths: unknown) => {
    const parsed = z.array(z.string()).safeParse(paths);
    if (isFromPage(event) && parsed.success) onDrop(parsed.data);
  });
}
