import { EventEmitter } from "node:events";
import fs from "node:fs";
import path from "node:path";
import * as z from "zod/mini";
import { getErrorMessage } from "../../../shared/format.ts";
import type { FileProblem } from "../../../shared/sessions.ts";
import { DEFAULT_SETTINGS, type Settings, settings } from "../../../shared/settings.ts";
import { readIfExists } from "../files/errors.ts";
import { getFileState } from "../files/file-state.ts";
import { readJson, writeJson } from "../files/json-file.ts";

const VERSION = 1;

const jsonObject = z.record(z.string(), z.unknown());
const settingsFile = z.looseObject({ version: z.number(), settings: jsonObject });

type SettingsFile = z.infer<typeof settingsFile>;

/** Unknown keys are preserved, at any depth. */
function serializeSettings(
  { directories, checkpointer, ...preferences }: Settings,
  previous: SettingsFile | undefined,
): SettingsFile {
  const stored = previous?.settings ?? {};
  const merged = {
    ...stored,
    ...preferences,
    folders: directories,
    checkpointer: { ...Object(stored.checkpointer), ...checkpointer },
  };
  return { ...previous, version: VERSION, settings: merged };
}

function deserializeSettings({ version, settings: { folders = [], checkpointer, ...stored } }: SettingsFile): Settings {
  if (version !== VERSION)
    throw new Error(`it is in version ${version}, and this release of Ballast reads version ${VERSION}`);
  const defaults = DEFAULT_SETTINGS;
  const parsed = settings.safeParse({
    ...defaults,
    ...stored,
    directories: folders,
    checkpointer: { ...defaults.checkpointer, ...Object(checkpointer) },
  });
  if (parsed.success) return parsed.data;
  throw new Error(`unexpected value at "${parsed.error.issues[0].path.join(".")}"`);
}

/** Reads the file again whenever it has changed, since the app and the command line share it. */
export class SettingsStore extends EventEmitter<{ change: [Settings] }> {
  readonly #file: string;
  #revision: string | undefined;
  #stored: SettingsFile | undefined;
  #settings = DEFAULT_SETTINGS;
  #problem: FileProblem | undefined;

  constructor(dataDirectory: string) {
    super();
    this.#file = path.join(dataDirectory, "settings.json");
  }

  /** Set while the file cannot be read. */
  get problem(): FileProblem | undefined {
    this.#refresh();
    return this.#problem;
  }

  /** For display. While the file cannot be read, these are not the user's settings. */
  get(): Settings {
    this.#refresh();
    return this.#settings;
  }

  /** For whatever plans, changes or expires data. It throws while the file cannot be read. */
  getVerified(): Settings {
    const { problem } = this;
    if (problem) throw new Error(`${problem.path}: ${problem.message}`);
    return this.#settings;
  }

  update(change: Partial<Settings>): Settings {
    const defined = Object.entries(change).filter(([, value]) => value !== undefined);
    const next = settings.parse({ ...this.getVerified(), ...Object.fromEntries(defined) });
    writeJson(this.#file, serializeSettings(next, this.#stored));
    return this.get();
  }

  /** Renames an unreadable file, which the user may want to repair, so that the defaults apply. */
  reset(): Settings {
    if (this.problem) fs.renameSync(this.#file, `${this.#file}.damaged`);
    return this.get();
  }

  #refresh(): void {
    const previousRevision = this.#revision;
    try {
      const stat = readIfExists(() => fs.statSync(this.#file, { bigint: true }));
      const revision = stat ? getFileState(stat).revision : "missing";
      if (revision === previousRevision && !this.#problem) return;
      this.#stored = readJson(this.#file, settingsFile);
      this.#settings = this.#stored ? deserializeSettings(this.#stored) : DEFAULT_SETTINGS;
      this.#problem = undefined;
      this.#revision = revision;
    } catch (error) {
      const message = `The settings file cannot be read (${getErrorMessage(error)}). Ballast changes nothing until it is repaired or removed.`;
      this.#problem = { path: this.#file, message };
      this.#revision = message;
    }
    if (previousRevision !== undefined && previousRevision !== this.#revision) this.emit("change", this.#settings);
  }
}
