import { useMutation } from "@tanstack/react-query";
import { type ReactElement, type ReactNode, useState } from "react";
import { FileTrigger } from "react-aria-components";
import { formatQuantity } from "../../../shared/format.ts";
import type { PasswordLocation } from "../../../shared/thread-sources.ts";
import type { RedisInput } from "../../../shared/threads-ipc.ts";
import { callMain } from "../../bridge.ts";
import { Button } from "../../ui/Button.tsx";
import { InlineField, TextField } from "../../ui/fields.tsx";
import { Banner } from "../../ui/states.tsx";

const PASSWORD_NOTES: Record<PasswordLocation, string> = {
  none: "Optional. Kept in the system keychain if there is one, else until Ballast quits. Never in a file.",
  keychain: "One is saved in the system keychain for this server.",
  session: "There is no system keychain here, so the password is held only until Ballast quits.",
  environment: "Taken from BALLAST_REDIS_PASSWORD.",
};

interface Props {
  saved: RedisInput;
  passwordLocation: PasswordLocation;
  submitLabel: string;
  /** Disables the submit button until a field is edited. */
  isInUse?: boolean;
  onSave(input: RedisInput): Promise<unknown>;
  /** Buttons for the saved server. */
  children?: ReactNode;
}

export function RedisForm({ saved, passwordLocation, submitLabel, isInUse, onSave, children }: Props): ReactElement {
  const [edits, setEdits] = useState<Partial<RedisInput>>({});
  const input = { redisUrl: saved.redisUrl, redisPrefix: saved.redisPrefix, password: "", ...edits };
  const isUnchanged = isInUse && Object.keys(edits).length === 0;
  const isSavedServer = input.redisUrl === saved.redisUrl;

  const { mutate, reset, data, error, isPending } = useMutation({
    gcTime: 0,
    async mutationFn(shouldSave: boolean) {
      const recordCount = await callMain("checkpointer.testRedis", input);
      if (shouldSave) await onSave(input);
      // Clears the password from the page, including one in the URL.
      if (shouldSave) setEdits({});
      return `${shouldSave ? "Saved. " : ""}Connected, and found ${formatQuantity(recordCount, "record")} under this prefix.`;
    },
  });

  function renderField(
    name: "redisUrl" | "redisPrefix" | "password",
    label: string,
    description: string,
  ): ReactElement {
    const onChange = (value: string): void => {
      setEdits({ ...edits, [name]: value });
      reset();
    };
    const type = name === "password" ? "password" : "text";
    const maxLength = name === "redisPrefix" ? 500 : 2_000;
    return (
      <TextField {...{ label, description, type, maxLength, onChange }} value={input[name]} isReadOnly={isPending} />
    );
  }

  return (
    <form
      className="stack"
      aria-label="Redis"
      onSubmit={event => {
        event.preventDefault();
        if (!isPending) mutate(true);
      }}
    >
      {renderField("redisUrl", "Address", "redis://host:port, or rediss:// for TLS.")}
      {renderField("password", "Password", PASSWORD_NOTES[isSavedServer ? passwordLocation : "none"])}
      {renderField("redisPrefix", "Key prefix", `Threads are in the hash ${input.redisPrefix}records.`)}
      {input.redisUrl.trim().startsWith("rediss:") && (
        <InlineField
          label="Private CA"
          description={
            input.caCertificate
              ? "Selected. It is saved for this server only."
              : "Optional. Its certificate, as a PEM file."
          }
        >
          <FileTrigger
            onSelect={async files =>
              setEdits({ ...edits, caCertificate: await files?.[0]?.slice(0, 1_000_000).text() })
            }
          >
            <Button>Choose…</Button>
          </FileTrigger>
        </InlineField>
      )}
      {isPending && <Banner>Connecting…</Banner>}
      {(error || data) && <Banner tone={error ? "danger" : "success"}>{error?.message ?? data}</Banner>}
      <div className="cluster">
        <Button variant="primary" type="submit" isDisabled={isUnchanged}>
          {isUnchanged ? "In use" : submitLabel}
        </Button>
        <Button onPress={() => isPending || mutate(false)}>Test connection</Button>
        {isSavedServer && children}
      </div>
    </form>
  );
}
