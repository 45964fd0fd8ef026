import { FoldVertical, GitBranch, Lock } from "lucide-react";
import type { ReactElement } from "react";
import type { Turn } from "../../shared/transcript.ts";

export const MARKS = [
  { name: "hasBranch", icon: GitBranch, label: "Branch" },
  { name: "hasCompaction", icon: FoldVertical, label: "Compaction" },
  { name: "isKept", icon: Lock, label: "Kept by a strip" },
] as const;

export function TurnMarks({ turn }: { turn: Pick<Turn, "hasBranch" | "hasCompaction" | "isKept"> }): ReactElement {
  return (
    <>
      {MARKS.filter(({ name }) => turn[name]).map(({ name, icon: Icon, label }) => (
        <Icon key={name} className={`mark mark-${name}`} role="img" aria-label={label} />
      ))}
    </>
  );
}
