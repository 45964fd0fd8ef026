import { X } from "lucide-react";
import { type ReactElement, useEffect } from "react";
import { showNotice, useNotice } from "../state/notices.ts";
import { IconButton } from "../ui/Button.tsx";
import { Banner } from "../ui/states.tsx";

const SUCCESS_TIMEOUT_MS = 4_000;

export function Toast(): ReactElement | undefined {
  const { notice } = useNotice();
  useEffect(() => {
    if (!notice || notice.failed) return;
    const timer = setTimeout(() => showNotice(undefined), SUCCESS_TIMEOUT_MS);
    return () => clearTimeout(timer);
  }, [notice]);
  return (
    notice && (
      <div className="toast">
        <Banner
          tone={notice.failed ? "danger" : "success"}
          actions={<IconButton icon={X} label="Dismiss" onPress={() => showNotice(undefined)} />}
        >
          {notice.message}
        </Banner>
      </div>
    )
  );
}
