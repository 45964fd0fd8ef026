import type { ReactElement } from "react";
import { DEFAULT_SETTINGS } from "../../../shared/settings.ts";
import type { RedisInput } from "../../../shared/threads-ipc.ts";
import { callMain } from "../../bridge.ts";
import { Dialog } from "../../ui/Dialog.tsx";
import { showSource } from "../queries.ts";
import { setDialog } from "../timeline-store.ts";
import { RedisForm } from "./RedisForm.tsx";

export function RedisDialog({ saved = DEFAULT_SETTINGS.checkpointer }: { saved?: RedisInput }): ReactElement {
  return (
    <Dialog title="Connect to Redis" onClose={() => setDialog(undefined)}>
      <p className="muted">Opens threads in nexus-ai-pro's layout, read-only. Ballast records nothing there.</p>
      <RedisForm
        saved={saved}
        passwordLocation="none"
        submitLabel="Connect"
        onSave={input => callMain("sources.openRedis", input).then(showSource)}
      />
    </Dialog>
  );
}
