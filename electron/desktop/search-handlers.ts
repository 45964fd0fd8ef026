import { clipboard } from "electron";
import type { Handlers } from "../../shared/ipc.ts";
import type { SearchResponses } from "../../shared/search-ipc.ts";
import { describeResume } from "../core/app/resume.ts";
import type { Workspace } from "../core/app/workspace.ts";

export function createSearchHandlers(workspace: Workspace): Handlers<keyof SearchResponses> {
  return {
    "search.query": ({ query, isPreview }) => workspace.search.search(query, isPreview),
    "search.hit": ({ id, passageId, query }) => workspace.search.readHit(workspace.getSession(id), passageId, query),
    "resume.copy": async ({ id }) => {
      const { text, warning } = describeResume(workspace.getSession(id), workspace.environment);
      await clipboard.writeText(text);
      return { warning };
    },
  };
}
