import "@fontsource-variable/inter/wght.css";
import "./styles/tokens.css";
import "./styles/base.css";
import "./ui/ui.css";
import { QueryClientProvider } from "@tanstack/react-query";
import { flushSync } from "react-dom";
import { createRoot } from "react-dom/client";
import { callMain } from "./bridge.ts";
import { App } from "./shell/App.tsx";
import { registerListeners } from "./shell/listeners.ts";
import { queryClient } from "./state/query-client.ts";
import { rescan } from "./state/sessions-store.ts";

registerListeners();
// The first render includes the first rows. The scan starts after it, so that they do not compete for a core.
await callMain("sessions.sendPrefetched");
flushSync(() =>
  createRoot(document.getElementById("root") as HTMLElement).render(
    <QueryClientProvider client={queryClient}>
      <App />
    </QueryClientProvider>,
  ),
);
rescan();
