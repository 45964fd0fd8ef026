import fs from "node:fs";
import path from "node:path";
import { Services } from "../services.ts";

/** Writes sample sessions to `directory`, and returns services that have their own settings and runs, and detect no running agent. */
export async function createSampleServices(directory: string, parent: Services): Promise<Services> {
  await parent.pool.run("writeSampleHome", { directory });
  const procDirectory = path.join(directory, "proc");
  fs.mkdirSync(procDirectory);
  const services = new Services(
    path.join(directory, "data"),
    { homeDirectory: directory, variables: {}, procDirectory },
    parent,
  );
  services.settings.update({ ...parent.settings.get(), directories: [] });
  return services;
}
