export const CALL_CHANNEL = "ballast:call";
/** Its payload is file paths, so only the preload sends on it: the bridge does not expose it to the page. */
export const DROP_CHANNEL = "ballast:drop";
export const getEventChannel = (name: string): string => `ballast:event:${name}`;
