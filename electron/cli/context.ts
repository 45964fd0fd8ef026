import path from "node:path";
import { Services } from "../core/app/services.ts";

export interface CommonOptions {
  agentDir?: string[];
  apply?: boolean;
  json?: boolean;
  /** False with `--no-undo`. */
  undo?: boolean;
}

export async function openServices(): Promise<Services> {
  const services = new Services();
  await services.runMaintenance();
  return services;
}

export const getDirectoryArguments = ({ agentDir }: CommonOptions): string[] | undefined =>
  agentDir?.map(directory => path.resolve(directory));
