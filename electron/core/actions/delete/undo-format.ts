import * as z from "zod/mini";

/** The `details` of a deletion's undo entry. Parents come before their children, and each file has one section. */
export const deletedItem = z.object({
  path: z.string(),
  type: z.enum(["file", "directory", "link"]),
  mode: z.number(),
  uid: z.number(),
  gid: z.number(),
  /** A decimal integer. */
  mtimeNs: z.string(),
  size: z.number(),
  checksum: z.number(),
  linkTarget: z.optional(z.string()),
  /** The session only refers to it, so it was copied and not deleted. */
  isShared: z.boolean(),
});

export type DeletedItem = z.infer<typeof deletedItem>;
