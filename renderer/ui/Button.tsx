import type { LucideIcon } from "lucide-react";
import type { ReactElement, ReactNode } from "react";
import { Button as AriaButton, type ButtonProps, Tooltip, TooltipTrigger } from "react-aria-components";

interface Props extends Omit<ButtonProps, "children" | "className"> {
  variant?: "default" | "primary" | "danger" | "quiet" | "link";
  icon?: LucideIcon;
  children: ReactNode;
}

export function Button({ variant = "default", icon: Icon, children, ...props }: Props): ReactElement {
  return (
    <AriaButton {...props} className={`button button-${variant}`}>
      {Icon && <Icon aria-hidden />}
      {children}
    </AriaButton>
  );
}

type IconButtonProps = Omit<ButtonProps, "children" | "className"> & { icon: LucideIcon; label: string };

export function IconButton({ icon: Icon, label, ...props }: IconButtonProps): ReactElement {
  return (
    <TooltipTrigger delay={500}>
      <AriaButton {...props} aria-label={label} className="button button-quiet button-icon">
        <Icon aria-hidden />
      </AriaButton>
      <Tooltip className="tooltip" offset={6}>
        {label}
      </Tooltip>
    </TooltipTrigger>
  );
}
