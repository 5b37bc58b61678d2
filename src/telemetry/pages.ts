import type { Server } from "node:http";
import { type Page, plain, serveRoutes } from "./http.ts";
import { collectMetrics } from "./metrics/collect.ts";
import { contentSecurityPolicy, statusPage } from "./page/document.ts";
import { type Sources, statusOf } from "./status.ts";

/** The status page, its data, the metrics, and `/healthz` for probes that cannot speak gRPC over TLS. */
export async function servePages(sources: Sources, isServing: () => boolean): Promise<Server> {
  const metrics = collectMetrics(sources);
  const headers = {
    "cache-control": "no-store",
    "content-security-policy": await contentSecurityPolicy(),
    "x-content-type-options": "nosniff",
  };
  const page = (type: string, body: Iterable<string>): Page => ({ type, body, headers });
  return serveRoutes({
    "/": () => page("text/html; charset=utf-8", statusPage(statusOf(sources))),
    "/status.json": () => page("application/json", jsonPieces(statusOf(sources), 4)),
    "/metrics": async () => page(metrics.contentType, await metrics.render(statusOf(sources))),
    "/healthz": () => isServing() ? plain(200, "ok") : plain(503, "stopping"),
  });
}

/** JSON in pieces, split this many levels down. */
function* jsonPieces(value: unknown, depth: number): Generator<string> {
  if (depth === 0 || typeof value !== "object" || value === null || "toJSON" in value) {
    return yield JSON.stringify(value);
  }
  const isList = Array.isArray(value);
  yield isList ? "[" : "{";
  for (const [i, [key, member]] of Object.entries(value).filter(([, each]) => each !== undefined).entries()) {
    yield (i > 0 ? "," : "") + (isList ? "" : `${JSON.stringify(key)}:`);
    yield* jsonPieces(member, depth - 1);
  }
  yield isList ? "]" : "}";
}
