// A Grid that answers at once, or a relay to a real one, in a process of its own. It counts what it serves.
// Its argument is a workload as JSON.
import { Buffer } from "node:buffer";
import http from "node:http";
import net from "node:net";
import { gridJson } from "../../src/cli/demo/sample_grid.ts";
import { serve } from "../support/grid.ts";
import { node, request, times } from "./workloads.ts";

/** What a query can ask of sessions, the most first: as KEDA does, their slots, their ids alone, or nothing. */
const SESSION_FIELDS = ["capabilities", "slot {", "sessions {", ""];

/** The answer to a check of credentials. */
const NOTHING = Buffer.from(gridJson({ data: { __typename: "GridQuery" } }));

const workload = JSON.parse(Deno.args[0]);
/** A relay also notes when the last query came, and how many milliseconds the Grid took over it. */
const served = { queries: 0, bytes: 0, askedAt: 0, took: undefined };

function instantGrid() {
  const sessionQueueRequests = times(workload.queued, (i) => gridJson(request(i, workload)));
  // One for each choice of fields, made ahead so that no scaler waits for it.
  const bodies = SESSION_FIELDS.map((fields) => {
    const nodes = times(workload.nodes, (i) => node(i, fields, workload));
    return Buffer.from(gridJson({ data: { nodesInfo: { nodes }, sessionsInfo: { sessionQueueRequests } } }));
  });
  const nodes = times(workload.nodes, (i) => ({ id: node(i, "", workload).id }));
  const ids = Buffer.from(gridJson({ data: { nodesInfo: { nodes } } }));
  return http.createServer((request, response) => {
    let query = "";
    request.on("data", (chunk) => query += chunk).on("end", () => {
      const body = query.includes("__typename")
        ? NOTHING
        : !query.includes("sessionsInfo")
        ? ids
        : bodies[SESSION_FIELDS.findIndex((fields) => query.includes(fields))];
      served.queries++;
      served.bytes += body.length;
      response.writeHead(200, { "content-type": "application/json", "content-length": body.length });
      response.end(body);
    });
  });
}

function relay() {
  return net.createServer({ noDelay: true }, (client) => {
    const grid = net.connect({ host: "127.0.0.1", port: workload.relayTo, noDelay: true });
    client.on("data", (chunk) => {
      if (!chunk.includes("POST /")) return;
      served.queries++;
      served.askedAt = performance.now();
    });
    grid.on("data", (chunk) => {
      served.bytes += chunk.length;
      served.took = performance.now() - served.askedAt;
    });
    client.on("close", () => grid.destroy());
    grid.on("error", () => client.destroy());
    client.pipe(grid).pipe(client);
  });
}

const grid = await serve(workload.relayTo ? relay() : instantGrid());
const counters = await serve(http.createServer((_, response) => response.end(JSON.stringify(served))));
console.log(JSON.stringify([grid.port, counters.port]));
