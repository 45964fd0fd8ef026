import { formatBytes } from "../../shared/format.ts";

const REDRAW_INTERVAL_MS = 100;

/** One line on stderr that is redrawn in place. It appears only on a terminal. */
export class ProgressLine {
  #lastDrawMs = performance.now();
  #isVisible = false;

  readonly showScan = (scannedBytes: number, foundBytes: number): void =>
    this.show("Reading", scannedBytes, foundBytes);

  show(activity: string, doneBytes: number, totalBytes: number): void {
    if (!process.stderr.isTTY || performance.now() - this.#lastDrawMs < REDRAW_INTERVAL_MS) return;
    this.#lastDrawMs = performance.now();
    this.#isVisible = true;
    process.stderr.write(`\r\x1b[K${activity} ${formatBytes(doneBytes)} of ${formatBytes(totalBytes)}`);
  }

  clear(): void {
    if (this.#isVisible) process.stderr.write("\r\x1b[K");
    this.#isVisible = false;
  }
}
