// Connects both generations of the official TypeScript client through OAuth, by registration and by
// metadata document. Each refreshes its token and is revoked, and a line of JSON says what it saw.
//
// Usage: oauth.ts <MCP URL> <URL of the test's person> <URL of the metadata document> <redirect URI>

import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { Client as ClientV1 } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport as HTTPV1 } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const [endpoint, person, documentURL, redirectUrl] = process.argv.slice(2);
const url = new URL(endpoint);
const info = { name: "e2e", version: "1" };

// Provider keeps what a client saves. The two generations type it differently.
class Provider {
  saved: Record<string, any> = {};
  authorizations: URL[] = [];
  redirectUrl = redirectUrl;
  clientMetadata = { client_name: "TypeScript", redirect_uris: [redirectUrl], grant_types: ["authorization_code", "refresh_token"] };

  constructor(public clientMetadataUrl: string | undefined) {}
  state = () => "state";
  clientInformation = () => this.saved.client;
  saveClientInformation = (client: unknown) => void (this.saved.client = client);
  tokens = () => this.saved.tokens;
  saveTokens = (tokens: unknown) => void (this.saved.tokens = tokens);
  codeVerifier = () => this.saved.verifier;
  saveCodeVerifier = (verifier: string) => void (this.saved.verifier = verifier);
  discoveryState = () => this.saved.discovery;
  saveDiscoveryState = (discovery: unknown) => void (this.saved.discovery = discovery);
  invalidateCredentials = (scope: string) => void (scope === "all" ? (this.saved = {}) : delete this.saved[scope]);
  redirectToAuthorization = (authorization: URL) => void this.authorizations.push(authorization);
}

const generations = {
  "1.x": (authProvider: Provider) => {
    const client = new ClientV1(info);
    const transport = new HTTPV1(url, { authProvider });
    return { client, connect: () => client.connect(transport), finish: (query: URLSearchParams) => transport.finishAuth(query.get("code")!) };
  },
  "2.x": (authProvider: Provider) => {
    const client = new Client(info, { versionNegotiation: { mode: { pin: "2026-07-28" } } });
    const transport = new StreamableHTTPClientTransport(url, { authProvider });
    return { client, connect: () => client.connect(transport), finish: (query: URLSearchParams) => transport.finishAuth(query) };
  },
};

for (const [generation, create] of Object.entries(generations)) {
  for (const document of [undefined, documentURL]) {
    const provider = new Provider(document);
    const unauthorized = create(provider);
    await unauthorized.connect().catch((error) => {
      if (provider.authorizations.length === 0) throw error;
    });
    const answer = await fetch(`${person}/allow`, { method: "POST", body: provider.authorizations[0].href });
    await unauthorized.finish(new URLSearchParams(await answer.text()));

    const { client, connect } = create(provider);
    await connect();
    const call = () => client.callTool({ name: "hub_status", arguments: {} });
    const called = !(await call()).isError;

    const first = provider.saved.tokens.refresh_token;
    provider.saved.tokens.access_token += "-expired";
    const refreshed = !(await call()).isError && provider.saved.tokens.refresh_token !== first && provider.authorizations.length === 1;

    const byDocument = provider.saved.client.client_id === documentURL;
    await fetch(`${person}/revoke`, { method: "POST" });
    const revoked = await call().then(() => false, () => provider.authorizations.length > 1);
    console.log(JSON.stringify({ generation, byDocument, called, refreshed, revoked }));
    await client.close();
  }
}
