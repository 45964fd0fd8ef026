import type { Ballast } from "../../e2e/support/launch.ts";

/** Gives the longest gap between the ticks of a timer since it was last run. */
const TAKE_STALL = `(() => {
  if (!globalThis.stall) {
    globalThis.stall = { last: performance.now(), longest: 0 };
    setInterval(() => {
      stall.longest = Math.max(stall.longest, performance.now() - stall.last);
      stall.last = performance.now();
    }, 4);
  }
  const { longest } = stall;
  stall.longest = 0;
  return longest;
})()`;

/** The longest stall of the main process and of the page since the last call. The first call starts the watch. */
export const takeStalls = ({ app, page }: Ballast): Promise<number[]> =>
  Promise.all([app.evaluate<number>(TAKE_STALL), page.evaluate<number>(TAKE_STALL)]);
