import { ChevronRight, type LucideIcon } from "lucide-react";
import { type ReactElement, type ReactNode, useState } from "react";

type Props = { icon: LucideIcon; label?: string; summary: string; badge?: ReactNode; children: ReactNode };

/** One line that expands to `children`, which are mounted only then. Without any, it is just the line. */
export function Fold({ icon: Icon, label, summary, badge, children }: Props): ReactElement {
  const [isOpen, setOpen] = useState(false);
  const line = (
    <>
      <Icon aria-hidden />
      {label && <bdi className="fold-label truncate">{label}</bdi>}
      <bdi className="fold-summary truncate">{summary}</bdi>
      {badge}
    </>
  );
  if (!children) return <div className="fold-line cluster selectable">{line}</div>;
  return (
    <details onToggle={event => setOpen(event.currentTarget.open)}>
      <summary className="fold-line cluster">
        {line}
        <ChevronRight aria-hidden className="fold-chevron" />
      </summary>
      {isOpen && <div className="fold-body">{children}</div>}
    </details>
  );
}
