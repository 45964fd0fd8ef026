import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { type ReactElement, useState } from "react";
import type { Settings } from "../../shared/settings.ts";
import { callMain } from "../bridge.ts";
import { reportFailure } from "../state/notices.ts";
import { RedisForm } from "../timeline/sources/RedisForm.tsx";
import { Button } from "../ui/Button.tsx";
import { InlineField, Segmented, Switch } from "../ui/fields.tsx";
import { Section } from "./Section.tsx";

const KINDS = [
  { value: "sqlite", label: "This computer", description: "In a private file beside Ballast's other data." },
  { value: "memory", label: "Memory", description: "Until Ballast quits. Undo and Resume do not depend on it." },
  {
    value: "redis",
    label: "Redis",
    description:
      "Runs write their totals there, never a path or a title. To only look at a Redis, open it on the Timeline.",
  },
] as const;

export function CheckpointerSection({ config }: { config: Settings["checkpointer"] }): ReactElement {
  // Redis is not used until its form is saved, so that no URL is contacted before the user has seen it.
  const [isRedisPending, setIsRedisPending] = useState(false);
  const kind = isRedisPending ? "redis" : config.kind;
  const { data: state, refetch } = useQuery({
    queryKey: ["checkpointer", config],
    queryFn: () => callMain("checkpointer.get"),
    placeholderData: keepPreviousData,
  });
  const passwordLocation = state?.passwordLocation ?? "none";
  const samplesNote = state?.source.kind === "samples" && " This applies once you leave the sample data.";

  function selectKind(selected: typeof kind): void {
    setIsRedisPending(selected === "redis");
    if (selected !== "redis") reportFailure(callMain("checkpointer.useLocal", selected));
  }

  return (
    <Section title="Checkpointer">
      <InlineField
        label="Record runs in"
        description={[KINDS.find(({ value }) => value === kind)?.description, samplesNote]}
      >
        <Segmented label="Checkpointer" options={KINDS} value={kind} onChange={selectKind} />
      </InlineField>
      {kind === "redis" && (
        <RedisForm
          saved={config}
          passwordLocation={passwordLocation}
          submitLabel="Use this Redis"
          isInUse={config.kind === "redis"}
          onSave={input => callMain("checkpointer.useRedis", input).then(() => refetch())}
        >
          {(passwordLocation === "keychain" || passwordLocation === "session") && (
            <Button
              variant="quiet"
              onPress={() => reportFailure(callMain("checkpointer.forgetPassword").then(() => refetch()))}
            >
              Forget password
            </Button>
          )}
        </RedisForm>
      )}
      {state?.source.kind === "redis" && (
        <Switch
          label="Allow changes to other programs' threads"
          description="Fork, rewind, trim, delete and import, on this server and prefix only."
          isSelected={state.source.isWritable}
          onChange={isWritable => reportFailure(callMain("checkpointer.allowChanges", isWritable))}
        />
      )}
    </Section>
  );
}
