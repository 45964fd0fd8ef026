import { type UseQueryResult, useQuery } from "@tanstack/react-query";
import type { FileOutcome, RunView } from "../../shared/runs.ts";
import { callMain } from "../bridge.ts";

/** The first failure of a run, else its first skip, else its first change. */
export const useFirstOutcome = ({ id }: RunView): UseQueryResult<FileOutcome | undefined> =>
  useQuery({
    queryKey: ["runs", id, "first outcome"],
    queryFn: () => callMain("runs.outcomes", { id, offset: 0, limit: 1 }),
    select: page => page.items[0],
  });
