import { CircleAlert, CircleCheck, Info, LoaderCircle, type LucideIcon, TriangleAlert } from "lucide-react";
import type { ReactElement, ReactNode } from "react";
import { Button } from "./Button.tsx";

interface EmptyStateProps {
  icon: LucideIcon;
  title: string;
  actions?: ReactNode;
  children?: ReactNode;
}

export function EmptyState({ icon: Icon, title, actions, children }: EmptyStateProps): ReactElement {
  return (
    <div className="state">
      <span className="state-icon">
        <Icon aria-hidden />
      </span>
      <h2>{title}</h2>
      {children && <div className="state-text stack">{children}</div>}
      {actions && <div className="cluster state-actions">{actions}</div>}
    </div>
  );
}

type ErrorStateProps = { title: string; message: string; onRetry?: () => void };

export function ErrorState({ title, message, onRetry }: ErrorStateProps): ReactElement {
  return (
    <EmptyState icon={CircleAlert} title={title} actions={onRetry && <Button onPress={onRetry}>Try again</Button>}>
      <p role="alert" className="selectable">
        {message}
      </p>
    </EmptyState>
  );
}

export const Spinner = (): ReactElement => <LoaderCircle aria-hidden className="spinner" />;

export function LoadingState({ label }: { label: string }): ReactElement {
  return (
    <div className="state state-loading muted" role="status">
      <Spinner />
      {label}
    </div>
  );
}

export const TONE_ICONS = { info: Info, success: CircleCheck, warning: TriangleAlert, danger: CircleAlert };
export type Tone = keyof typeof TONE_ICONS;

type BannerProps = { tone?: Tone; actions?: ReactNode; children: ReactNode };

export function Banner({ tone = "info", actions, children }: BannerProps): ReactElement {
  const Icon = TONE_ICONS[tone];
  return (
    <div className={`banner tone-${tone}`} role={tone === "danger" ? "alert" : "status"}>
      <Icon aria-hidden />
      <div className="grow selectable">{children}</div>
      {actions}
    </div>
  );
}
