// The stores that the Timeline can open.

/** The layouts of SQLite files: LangGraph's, nexus-ai-pro's, and a `checkpoints.db`. */
export const STORE_FORMATS = ["langgraph", "nexus", "ballast"] as const;
export type StoreFormat = (typeof STORE_FORMATS)[number];

export interface SourceList {
  sources: SourceView[];
  /** Stores of known applications that exist on this computer and are not open. */
  suggestions: { label: string; path: string }[];
}

export interface SourceView {
  /** Differs between any two stores. */
  id: string;
  kind: "sqlite" | "memory" | "redis" | "samples" | StoreFormat;
  label: string;
  /** A path, a URL or a description. */
  location: string;
  /** Whether Ballast records its runs there. */
  isCheckpointer: boolean;
  redis?: { redisUrl: string; redisPrefix: string };
  /** Whether threads that Ballast did not write may be changed. */
  isWritable: boolean;
  /** A message for the user, such as that a corrupt database was renamed. */
  notice?: string;
}

/** `session` means in memory, because no keychain is available. */
export type PasswordLocation = "none" | "keychain" | "session" | "environment";

export interface CheckpointerState {
  source: SourceView;
  passwordLocation: PasswordLocation;
}
