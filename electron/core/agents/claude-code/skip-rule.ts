import path from "node:path";
import { memoize } from "../../../../shared/collections.ts";
import { toSkipReason } from "../../files/errors.ts";
import { getRealPath } from "../../files/paths.ts";
import type { Agent } from "../../model/agent.ts";
import { ARCHIVE_DIRECTORY_NAME } from "../archive-paths.ts";
import { findTranscripts, getSessionId } from "./locations.ts";

/** A second `<id>.jsonl` under `projects` can make a resume by id fail, so a restore must not create one. */
export const createSkipRule: Agent["createSkipRule"] = () => {
  const getTranscripts = memoize(findTranscripts);
  return ({ path: file, agentDirectory }, action) => {
    if (action !== "restore") return undefined;
    const relativeBucket = path.relative(path.join(agentDirectory, ARCHIVE_DIRECTORY_NAME), path.dirname(file));
    const bucket = getRealPath(path.join(agentDirectory, relativeBucket));
    try {
      const duplicate = getTranscripts(agentDirectory)
        .get(getSessionId(file))
        ?.find(transcript => getRealPath(path.dirname(transcript)) !== bucket);
      if (!duplicate) return undefined;
      const message = `${duplicate} has the same session id, and Claude Code can fail to resume a duplicate. Archive that session first.`;
      return { code: "unsupported", message };
    } catch (error) {
      return toSkipReason(error);
    }
  };
};
