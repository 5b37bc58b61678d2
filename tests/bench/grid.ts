// A Grid that answers at once, or a relay to a real one, in a process of its own. It counts what it serves.
// Its argument is a workload as JSON. `?extra=N` adds N requests to the queue, so that answers differ.
import http from "node:http";
import https from "node:https";
import net from "node:net";
import { gridJson } from "../../src/cli/demo/sample_grid.ts";
import { certificate } from "../support/certificates.ts";
import { serve } from "../support/grid.ts";
import { node, request } from "./workloads.ts";

const workload = JSON.parse(Deno.args[0]);
const { nodes, queued, secure, relayTo } = workload;
const tls = secure && await certificate("grid");
const served = { queries: 0, bytes: 0 };
const encode = (text) => new TextEncoder().encode(text);
const element = (i, workload) => JSON.stringify(gridJson(request(i, workload)));
const elements = (count, each) => Array.from({ length: count }, (_, i) => each(i));

function instantGrid() {
  const headFor = (query) =>
    encode(
      `{"data": {"nodesInfo": ${
        gridJson({ nodes: elements(nodes, (i) => node(i, query, workload)) })
      },\n"sessionsInfo": {"sessionQueueRequests": [`,
    );
  // One for each choice of fields, made ahead so that no scaler waits for it.
  const [kedas, full, brief] = ["sessions { capabilities", "sessions {", ""].map(headFor);
  // In pages, because the whole may be longer than a string can be.
  const pages = Map.groupBy(elements(queued, (i) => i), (i) => Math.floor(i / 100));
  const queue = [...pages.values()].map((page) =>
    encode(page.map((i) => `${i > 0 ? "," : ""}\n        ${element(i, workload)}`).join(""))
  );
  return (secure ? https : http).createServer({ ...tls }, (request, response) => {
    let query = "";
    request.on("data", (chunk) => query += chunk).on("end", () => {
      const extra = Number(request.url.match(/extra=(\d+)/)?.[1] ?? 0);
      const end = encode(`${elements(extra, () => `,${element(served.queries)}`).join("")}]}}}`);
      const parts = [
        query.includes("capabilities") ? kedas : query.includes("sessions {") ? full : brief,
        ...queue,
        end,
      ];
      const length = parts.reduce((sum, part) => sum + part.length, 0);
      served.queries++;
      served.bytes += length;
      response.writeHead(200, { "content-type": "application/json", "content-length": length }).cork();
      for (const part of parts) response.write(part);
      response.end();
    });
  });
}

function relay() {
  return net.createServer({ noDelay: true }, (client) => {
    const grid = net.connect({ host: "127.0.0.1", port: relayTo, noDelay: true }).on(
      "error",
      () => client.destroy(),
    );
    client.on("data", (chunk) => served.queries += Number(chunk.includes("POST /"))).on(
      "close",
      () => grid.destroy(),
    );
    grid.on("data", (chunk) => served.bytes += chunk.length);
    client.pipe(grid).pipe(client);
  });
}

const { port } = await serve(relayTo ? relay() : instantGrid());
const counters = await serve(http.createServer((_, response) => response.end(JSON.stringify(served))));
console.log(
  JSON.stringify({
    url: `${secure ? "https" : "http"}://127.0.0.1:${port}/graphql`,
    counters: `http://127.0.0.1:${counters.port}`,
  }),
);
