import { createServer, type Server } from "node:http";
import type { Events } from "./events.ts";
import { collectMetrics } from "./metrics.ts";
import type { Clock } from "./recent.ts";

/** Milliseconds that a peer may stay silent. */
const IDLE_TIME = 10_000;

/** Serves `/metrics`, and `/healthz` for probes that cannot speak gRPC over TLS. */
export function createHttpServer(events: Events, now: Clock, isServing: () => boolean): Server {
  const metrics = collectMetrics(events, now);
  return createServer(async (request, response) => {
    const send = (status: number, body: string, type = "text/plain; charset=utf-8"): void => {
      response.writeHead(status, { "content-type": type }).end(body);
    };
    const path = request.url?.split("?")[0];
    if (request.method !== "GET" && request.method !== "HEAD") send(405, "use GET\n");
    else if (path === "/metrics") send(200, await metrics.render(), metrics.contentType);
    else if (path !== "/healthz") send(404, "try /metrics or /healthz\n");
    else if (isServing()) send(200, "ok\n");
    else send(503, "stopping\n");
  }).setTimeout(IDLE_TIME);
}
