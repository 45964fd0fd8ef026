import { Component, type ReactNode } from "react";
import { getErrorMessage } from "../../shared/format.ts";
import { ErrorState } from "../ui/states.tsx";

/** Catches a screen's render error, so that the rest of the window remains usable. */
export class ErrorBoundary extends Component<{ children: ReactNode }, { message?: string }> {
  override state: { message?: string } = {};

  static getDerivedStateFromError(error: unknown): { message: string } {
    return { message: getErrorMessage(error) };
  }

  override render(): ReactNode {
    const { message } = this.state;
    if (message === undefined) return this.props.children;
    const clearError = (): void => this.setState({ message: undefined });
    return <ErrorState title="This screen failed to render" message={message} onRetry={clearError} />;
  }
}
