import type { ActionKind, RunKind } from "../../../shared/runs.ts";
import type { Action } from "../model/action.ts";
import { archive } from "./archive/action.ts";
import { backup } from "./backup/action.ts";
import { compress } from "./compress/action.ts";
import { deleteAction } from "./delete/action.ts";
import { prune } from "./prune/action.ts";
import { restore } from "./restore/action.ts";
import { strip } from "./strip/action.ts";
import { createUndoAction } from "./undo/action.ts";

export const ACTIONS: Record<ActionKind, Action> = {
  strip,
  compress,
  archive,
  backup,
  restore,
  prune,
  delete: deleteAction,
  undo: createUndoAction(kind => ACTIONS[kind]),
};

/** The one action of a run. A clean-up has several. */
export const getRunAction = (kind: RunKind): Action | undefined => (kind === "clean" ? undefined : ACTIONS[kind]);
