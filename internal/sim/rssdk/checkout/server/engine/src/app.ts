// Stands in for the engine. POST /chop/<name> earns 100 Woodcutting XP, which
// is only in memory until a shutdown hands it to the login server.
import { readFileSync } from "node:fs";
import { createServer } from "node:net";
import { easyStartup, loginURL, port } from "./settings";

const TICK_MS: number = 400;
const woodcutting = new Map<string, number>();

function encodeSave(xp: number): Uint8Array<ArrayBuffer> {
  const save: Buffer = Buffer.alloc(137);
  save.writeUInt16BE(0x2004, 0);
  save.writeUInt16BE(7, 2);
  save.writeUInt32BE(xp * 10, 28 + 8 * 5);
  save.writeUInt32BE(Bun.hash.crc32(save.subarray(0, 133)), 133);
  return new Uint8Array(save);
}

/** Like the real engine, this waits for as long as the login server is away. */
async function shutDown(): Promise<void> {
  while (woodcutting.size > 0) {
    await Bun.sleep(TICK_MS);
    for (const [name, xp] of woodcutting) {
      process.stdout.write(`logging out ${name}\n`);
      await fetch(`${loginURL}/save/${name}`, { method: "POST", body: encodeSave(xp) }).then(
        (): boolean => woodcutting.delete(name),
        console.error,
      );
    }
  }
  process.exit(0);
}

function answer(request: Request): Response {
  const [, route, name] = new URL(request.url).pathname.split("/");
  if (route === "engine-status") return Response.json({ status: "running", server: "rs-agent-engine" });
  if (route !== "chop" || request.method !== "POST") return new Response(null, { status: 404 });
  woodcutting.set(name, (woodcutting.get(name) ?? 0) + 100);
  return new Response();
}

readFileSync("data/config/private.pem");
if (easyStartup) {
  for (const server of ["./login.ts", "./friend.ts"]) new Worker(new URL(server, import.meta.url));
}
process.on("SIGTERM", shutDown);
createServer().listen(port("NODE_PORT", 43594), "0.0.0.0");
if (process.env.WEB_TRANSPORT_WORKER === "false") Bun.serve({ port: port("WEB_PORT", 8888), fetch: answer });
else new Worker(new URL("./transport.ts", import.meta.url));
Bun.serve({ port: port("WEB_MANAGEMENT_PORT", 8898), fetch: (): Response => new Response() });
