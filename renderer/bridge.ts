import type { Bridge, CallName, Events, Request, Responses } from "../shared/ipc.ts";

const bridge = (globalThis as unknown as { ballast: Bridge }).ballast;

type Arguments<Name extends CallName> = undefined extends Request<Name> ? [Request<Name>?] : [Request<Name>];

/** Calls the main process's handler for `name`. Rejects with a user-facing message. */
export async function callMain<Name extends CallName>(
  name: Name,
  ...[request]: Arguments<Name>
): Promise<Responses[Name]> {
  const reply = await bridge.call(name, request as Request<Name>);
  if ("error" in reply) throw new Error(reply.error);
  return reply.value;
}

export function subscribeToMain<Name extends keyof Events>(
  name: Name,
  listener: (payload: Events[Name]) => void,
): void {
  bridge.on(name, json => listener(JSON.parse(json)));
}
