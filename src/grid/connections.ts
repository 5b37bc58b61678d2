import http from "node:http";
import type { Socket } from "node:net";
import https from "node:https";
import tls from "node:tls";
import { log } from "../base/log.ts";
import { type Proxies, proxyFor } from "./proxy.ts";
import type { GridTarget } from "./target.ts";
import type { SplitUrl } from "./url.ts";

/** Milliseconds that an unused connection is kept: just over KEDA's default polling interval. */
const IDLE_TIME = 35_000;
/** Connections to one URL. Each token may need a query of its own, and too many at once would swamp both sides. */
const CONNECTIONS_PER_URL = 8;

/** How one query reaches its Grid. */
export interface Route {
  readonly request: typeof http.request;
  readonly agent: http.Agent;
  readonly proxy: URL | undefined;
  /** An option of the request. The agent shares connections only among the requests of one lane. */
  readonly lane: string;
}

/**
 * The connections to all Grids. This is `node:http`, because `fetch` can neither skip verification for one
 * trigger nor trust a self-signed certificate.
 */
export class Connections {
  readonly #proxies: Proxies;
  readonly #agents = new Map<string, http.Agent>();
  #trusted = tls.createSecureContext();
  #warned = false;

  constructor(proxies: Proxies) {
    this.#proxies = proxies;
  }

  /** From now on, trusts these PEM certificates beside the public authorities. */
  trust(pem: string): void {
    // The option `ca` would replace the public authorities, and listing them takes a permission.
    this.#trusted = tls.createSecureContext();
    this.#trusted.context.addCACert(pem);
    // The old agents' queries finish, and their connections close once they have been idle.
    this.#agents.clear();
  }

  route({ name, url, unsafeSsl, hasOwnSecret }: GridTarget): Route {
    if (unsafeSsl && hasOwnSecret && !this.#warned) {
      this.#warned = true;
      log.warn("the scaler's credentials go to a Grid that is not verified", {
        grid: name,
        advice: "a trigger sets unsafeSsl; give the Grid's certificate in --grid-ca-file to have it verified",
      });
    }
    const proxy = proxyFor(url, this.#proxies);
    const secure = url.protocol === "https:";
    // An unverified connection must never serve a trigger that verifies, so each choice has its own agent.
    const key = `${secure} ${unsafeSsl} ${proxy !== undefined}`;
    const agent = this.#agents.getOrInsertComputed(key, () => this.#newAgent(secure, unsafeSsl, proxy));
    return { request: secure ? https.request : http.request, agent, proxy: proxy?.url, lane: url.href };
  }

  close(): void {
    for (const agent of this.#agents.values()) agent.destroy();
  }

  #newAgent(secure: boolean, unsafeSsl: boolean, proxy: SplitUrl | undefined): http.Agent {
    const options = {
      keepAlive: true,
      timeout: IDLE_TIME,
      maxSockets: CONNECTIONS_PER_URL,
      ...proxy && { proxyEnv: { [secure ? "HTTPS_PROXY" : "HTTP_PROXY"]: encodedUrl(proxy) } },
    };
    const agent = secure
      ? new https.Agent({
        ...options,
        secureContext: this.#trusted,
        // Left out, these would be decided by NODE_TLS_REJECT_UNAUTHORIZED and NODE_EXTRA_CA_CERTS.
        rejectUnauthorized: !unsafeSsl,
        ca: [],
      })
      : new http.Agent(options);
    // An agent counts connections by host, so a hung Grid would hold up the others behind the same ingress.
    const nameOf = agent.getName.bind(agent);
    agent.getName = (request) => `${nameOf(request)} ${(request as Pick<Route, "lane">).lane}`;
    // An agent still opens a connection for a query that timed out while it waited for one, and would keep it unused.
    const keepAlive = agent.keepSocketAlive.bind(agent);
    agent.keepSocketAlive = (socket) => (socket as Socket).bytesWritten > 0 && keepAlive(socket);
    return agent;
  }
}

function encodedUrl({ url, username, password }: SplitUrl): string {
  const credentials = username ? `${encodeURIComponent(username)}:${encodeURIComponent(password)}@` : "";
  return `${url.protocol}//${credentials}${url.host}`;
}
