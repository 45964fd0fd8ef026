import { contextBridge, ipcRenderer, webUtils } from "electron";
import type { Bridge } from "../shared/ipc.ts";
import { CALL_CHANNEL, DROP_CHANNEL, getEventChannel } from "./desktop/channels.ts";

const bridge: Bridge = {
  call: (name, request) => ipcRenderer.invoke(CALL_CHANNEL, name, request),
  on: (name, listener) => void ipcRenderer.on(getEventChannel(name), (_event, json: string) => listener(json)),
};

contextBridge.exposeInMainWorld("ballast", bridge);

window.addEventListener("drop", event => {
  // Script-dispatched events are untrusted.
  const files = event.isTrusted ? Array.from(event.dataTransfer?.files ?? []) : [];
  const paths = files.map(file => webUtils.getPathForFile(file)).filter(Boolean);
  if (paths.length === 0) return;
  event.preventDefault();
  ipcRenderer.send(DROP_CHANNEL, paths);
});
