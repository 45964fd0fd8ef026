import { app } from "electron";
import { PAGE_ORIGIN } from "./page-protocol.ts";

/** No page of this app may navigate, open a window, gain a permission, download or reach the network. */
export function restrictWebContents(): void {
  app.on("session-created", session => {
    // Chromium fetches a dictionary otherwise, even with spell checking off.
    session.setSpellCheckerLanguages([]);
    session.setPermissionCheckHandler(() => false);
    session.setPermissionRequestHandler((_contents, _permission, callback) => callback(false));
    session.on("will-download", event => event.preventDefault());
    session.webRequest.onBeforeRequest(({ url }, callback) => callback({ cancel: !url.startsWith(`${PAGE_ORIGIN}/`) }));
  });
  app.on("web-contents-created", (_event, contents) => {
    contents.setWindowOpenHandler(() => ({ action: "deny" }));
    contents.on("will-frame-navigate", event => event.preventDefault());
    contents.on("will-attach-webview", event => event.preventDefault());
    contents.setWebRTCIPHandlingPolicy("disable_non_proxied_udp");
  });
}
