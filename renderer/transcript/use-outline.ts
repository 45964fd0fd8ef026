import { type UseQueryResult, useQuery } from "@tanstack/react-query";
import { useEffect } from "react";
import type { Responses } from "../../shared/ipc.ts";
import type { SessionRow } from "../../shared/sessions.ts";
import { callMain } from "../bridge.ts";
import { reportFailure } from "../state/notices.ts";

const INDEXING_POLL_MS = 250;
const CHANGE_POLL_MS = 1_000;

type Outline = Responses["transcript.outline"];

export interface ViewProps {
  id: string;
  outline: Outline;
}

/** Polls the outline, which grows while the file is indexed and changes with the file. */
export function useOutline({ id, path, size }: SessionRow): UseQueryResult<Outline> {
  const query = useQuery({
    queryKey: ["outline", id],
    queryFn: () => callMain("transcript.outline", { id }),
    refetchInterval: ({ state }) => !state.error && (state.data?.isComplete ? CHANGE_POLL_MS : INDEXING_POLL_MS),
  });
  const { refetch } = query;
  // biome-ignore lint/correctness/useExhaustiveDependencies: a run that changed the file shows in `path` or `size`.
  useEffect(() => void refetch({ cancelRefetch: false }), [refetch, path, size]);
  useEffect(() => () => reportFailure(callMain("transcript.close", { id })), [id]);
  return query;
}
