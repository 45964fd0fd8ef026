import type { ReactElement } from "react";

/** Truncates `path` at its start, so that the file name remains visible. */
export const PathText = ({ path }: { path: string }): ReactElement => (
  <span className="path truncate" title={path}>
    <bdi dir="ltr">{path}</bdi>
  </span>
);
