import { type ReactElement, useMemo } from "react";
import { parseExactJson } from "../../../shared/exact-json.ts";
import type { NamedJson } from "../../../shared/threads.ts";
import { diffObjects } from "../values/diff.ts";
import { ValueTree } from "../values/ValueTree.tsx";
import { createValueNode, groupNodes } from "../values/value-nodes.ts";
import type { ParsedCheckpoint } from "./use-checkpoint.ts";

const Placeholder = ({ children }: { children: string }): ReactElement => <p className="state muted">{children}</p>;

export function StateTree({ step }: { step: ParsedCheckpoint }): ReactElement {
  const nodes = useMemo(() => {
    const { channels, state } = step;
    return groupNodes(channels.length, index => {
      const { name, size } = channels[index];
      return { ...createValueNode(name, state[name]), size: { bytes: size, share: size / (step.size || 1) } };
    });
  }, [step]);
  return nodes.length > 0 ? <ValueTree label="State" nodes={nodes} /> : <Placeholder>The state is empty.</Placeholder>;
}

export function NamedValuesTree({ label, values }: { label: string; values: NamedJson[] }): ReactElement {
  const nodes = useMemo(() => values.map(({ name, json }) => createValueNode(name, parseExactJson(json))), [values]);
  return nodes.length > 0 ? <ValueTree label={label} nodes={nodes} /> : <Placeholder>None are stored.</Placeholder>;
}

export function ChangesTree({ before, after }: { before?: ParsedCheckpoint; after?: ParsedCheckpoint }): ReactElement {
  const nodes = useMemo(() => {
    const changes = diffObjects(before?.state ?? {}, after?.state ?? {});
    return groupNodes(changes.length, index => changes[index]);
  }, [before, after]);
  const unreadable = [before, after].find(step => step?.problem);
  if (unreadable)
    return <Placeholder>{`Step ${unreadable.step} cannot be read, so it cannot be compared.`}</Placeholder>;
  return nodes.length > 0 ? (
    <ValueTree label="Changes" nodes={nodes} />
  ) : (
    <Placeholder>The state did not change.</Placeholder>
  );
}
