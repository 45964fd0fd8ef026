import type { ReactElement, ReactNode } from "react";
import { Dialog as AriaDialog, Heading, Modal, ModalOverlay } from "react-aria-components";
import { Button } from "./Button.tsx";

interface Props {
  title: string;
  onClose: () => void;
  /** The close button has the initial focus, so that an accidental Enter changes nothing. */
  closeLabel?: string;
  /** Buttons rendered after the close button. */
  actions?: ReactNode;
  wide?: boolean;
  /** If true, `children` set the initial focus. */
  focusContent?: boolean;
  children: ReactNode;
}

/** Open for as long as it is rendered. */
export function Dialog(props: Props): ReactElement {
  const { title, onClose, closeLabel = "Cancel", actions, wide, focusContent, children } = props;
  return (
    <ModalOverlay className="dialog-backdrop" isOpen isDismissable onOpenChange={onClose}>
      <Modal className={wide ? "dialog dialog-wide" : "dialog"}>
        <AriaDialog className="stack">
          <Heading slot="title">{title}</Heading>
          {children}
          <div className="dialog-actions cluster">
            <Button autoFocus={!focusContent} onPress={onClose}>
              {closeLabel}
            </Button>
            {actions}
          </div>
        </AriaDialog>
      </Modal>
    </ModalOverlay>
  );
}
