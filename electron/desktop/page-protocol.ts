import fs from "node:fs/promises";
import path from "node:path";
import { protocol } from "electron";

const SCHEME = "ballast";
export const PAGE_ORIGIN = `${SCHEME}://app`;

const CONTENT_SECURITY_POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "font-src 'self'",
  "img-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
].join("; ");

const CONTENT_TYPES: Record<string, string> = {
  ".html": "text/html; charset=utf-8",
  ".js": "text/javascript",
  ".css": "text/css",
  ".svg": "image/svg+xml",
  ".woff2": "font/woff2",
};

/** Must be called before the app is ready. */
export function registerPageScheme(): void {
  protocol.registerSchemesAsPrivileged([
    { scheme: SCHEME, privileges: { standard: true, secure: true, codeCache: true } },
  ]);
}

/** Serves the files in `directory`, and responds 404 to any path outside it. */
export function servePage(directory: string): void {
  protocol.handle(SCHEME, async request => {
    const file = path.join(directory, decodeURIComponent(new URL(request.url).pathname));
    const type = CONTENT_TYPES[path.extname(file)];
    const isAllowed = type && file.startsWith(directory + path.sep);
    const body = isAllowed ? await fs.readFile(file).catch(() => undefined) : undefined;
    if (!body) return new Response(null, { status: 404 });
    return new Response(new Uint8Array(body), {
      headers: {
        "Content-Type": type,
        "Content-Security-Policy": CONTENT_SECURITY_POLICY,
        "X-Content-Type-Options": "nosniff",
      },
    });
  });
}
