export const truncateText = (text: string, maxLength: number): string =>
  text.length > maxLength ? `${text.slice(0, maxLength)}…` : text;

/** For a one-line excerpt: removes code fences, backticks, bold markers and heading markers from level 2. */
export const removeMarkdownMarkers = (text: string): string => text.replace(/```\w*|`|\*\*|(?<![^ …])##+ /g, "");
