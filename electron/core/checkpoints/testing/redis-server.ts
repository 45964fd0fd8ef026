import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import os from "node:os";
import path from "node:path";
import { Redis } from "ioredis";

export const RECORDS_KEY = "nexus-ai-pro:operations:records";

export async function findFreePort(): Promise<number> {
  const probe = net.createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address() as net.AddressInfo;
  await once(probe.close(), "close");
  return port;
}

/** Creates a self-signed certificate for 127.0.0.1, and the server options that serve it on `port`. */
export function createCertificate(directory: string, port: number): { certificate: string; options: string[] } {
  const [key, cert] = ["key", "cert"].map(name => path.join(directory, `${name}.pem`));
  const request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1".split(" ");
  execFileSync("openssl", [...request, "-keyout", key, "-out", cert], { stdio: "ignore" });
  const options = ["--tls-port", `${port}`, "--tls-cert-file", cert, "--tls-key-file", key, "--tls-auth-clients", "no"];
  return { certificate: fs.readFileSync(cert, "utf8"), options };
}

/** A real redis-server on a loopback port, which keeps its data across `stop` and `start`. */
export class RedisServer {
  readonly #directory = fs.mkdtempSync(path.join(os.tmpdir(), "ballast-redis-"));
  #process: ChildProcess | undefined;
  readonly port: number;
  readonly url: string;
  readonly #options: string[];
  /** For raw commands. */
  readonly client: Redis;

  private constructor(port: number, password: string | undefined, options: string[]) {
    this.port = port;
    this.url = `redis://127.0.0.1:${port}`;
    this.#options = password ? ["--requirepass", password, ...options] : options;
    this.client = new Redis({ host: "127.0.0.1", port, password, protocol: 2, lazyConnect: true });
    this.client.on("error", () => {});
  }

  static async start({ password, options = [] }: { password?: string; options?: string[] } = {}): Promise<RedisServer> {
    const server = new RedisServer(await findFreePort(), password, options);
    await server.start();
    return server;
  }

  async start(): Promise<void> {
    const bindOptions = `--bind 127.0.0.1 --port ${this.port} --save 86400 1`.split(" ");
    const child = spawn("redis-server", [...bindOptions, "--dir", this.#directory, ...this.#options]);
    this.#process = child;
    await new Promise((resolve, reject) => {
      let log = "";
      child.stdout.on("data", chunk => {
        log += chunk;
        if (log.includes("Ready to accept connections")) resolve(undefined);
      });
      child.on("error", reject).on("exit", () => reject(new Error(`redis-server did not start:\n${log}`)));
    });
  }

  /** A suspended server accepts connections and sends no reply. */
  setSuspended(isSuspended: boolean): void {
    this.#process?.kill(isSuspended ? "SIGSTOP" : "SIGCONT");
  }

  async stop(signal: NodeJS.Signals = "SIGTERM"): Promise<void> {
    const child = this.#process;
    this.#process = undefined;
    if (child?.kill(signal)) await once(child, "exit");
  }

  async dispose(): Promise<void> {
    this.client.disconnect();
    await this.stop("SIGKILL");
    fs.rmSync(this.#directory, { recursive: true, force: true });
  }
}
