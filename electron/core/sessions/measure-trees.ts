import type { FileProblem } from "../../../shared/sessions.ts";
import { yieldToEventLoop } from "../files/event-loop.ts";
import { FileWalker, type VisitedFiles } from "../files/file-walker.ts";
import type { WorkerContext } from "../model/worker.ts";

/** A worker task. It sums the file lengths under each of `paths`, without what `visited` or an earlier path has. */
export async function measureTrees(
  { paths, visited }: { paths: string[]; visited: VisitedFiles },
  { onProgress }: WorkerContext,
): Promise<{ sizes: number[]; failures: FileProblem[] }> {
  const walker = new FileWalker(visited);
  const sizes: number[] = [];
  for (const path of paths) {
    const steps = walker.measureTree(path);
    for (let isDone = false; !isDone;) {
      const step = steps.next();
      if (step.done) sizes.push(step.value);
      isDone = step.done === true;
      const pendingYield = yieldToEventLoop();
      if (!pendingYield) continue;
      await pendingYield;
      try {
        onProgress(0);
      } catch (error) {
        // Closes the open directories of a cancelled task.
        steps.return(0);
        throw error;
      }
    }
  }
  return { sizes, failures: walker.failures };
}
