// Stands in for the worker thread from which rs-sdk serves its web port, on every interface.
import { port } from "./settings";

Bun.serve({ hostname: "0.0.0.0", port: port("WEB_PORT", 8888), fetch: (): Response => Response.json({ status: "running", server: "rs-agent-engine" }) });
