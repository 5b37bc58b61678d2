import { Buffer } from "node:buffer";
import { createServer, type OutgoingHttpHeaders, type Server, type ServerResponse } from "node:http";
import { setTimeout as delay } from "node:timers/promises";
import { asScalerError } from "../base/errors.ts";
import { log } from "../base/log.ts";
import { listed } from "../base/text.ts";
import { PORT_LIMITS } from "../net/limits.ts";
import { addressOf, requestCost } from "../net/peer.ts";
import { Port } from "../net/port.ts";
import { readThroughStream } from "../runtime/http_reads.ts";
import { type Body, PageMaker } from "./page_maker.ts";

/** Milliseconds that a peer may stay silent. */
const IDLE_TIME = 10_000;
/** After a page is made, its route rests this many times as long, so that no reader can keep the scaler busy. */
const REST = 4;
/** Bytes of pages that a route sends in a millisecond, which lets each reader finish before many more start. */
const PACE = 50_000;

export interface Page {
  readonly type: string;
  readonly body: Body;
  /** 200 if left out. */
  readonly status?: number;
  readonly headers?: OutgoingHttpHeaders;
}

/** Makes a path's page. It is not told of the request, because requests that wait together share one page. */
export type Route = () => Page | Promise<Page>;

export function plain(status: number, line: string): Page {
  return { status, type: "text/plain; charset=utf-8", body: `${line}\n` };
}

/** A server of these paths for GET and HEAD, within a port's limits. It answers one request on each connection. */
export function serveRoutes(routes: Record<string, Route>): Server {
  const server = createServer({ maxHeaderSize: PORT_LIMITS.headerBytes }).setTimeout(IDLE_TIME);
  const parsers = server.listeners("connection");
  const port = new Port("HTTP", (connection, peer) => {
    readThroughStream(connection);
    for (const parse of parsers) parse.call(server, connection);
    port.pace(peer, connection);
    // The peer closes last: an answer is charged until it has been read, and nothing else shows that it has.
    connection.destroySoon = () => void connection.end();
  });
  Object.assign(server, { pauseOnConnect: true });
  server.removeAllListeners("connection").on("connection", (connection) => port.accept(connection));
  const maker = new PageMaker();
  const queue = (route: Route): (response: ServerResponse) => void => queueFor(route, port, maker);
  const queues = new Map(Object.entries(routes).map(([path, route]) => [path, queue(route)]));
  const notFound = queue(() => plain(404, `the paths are ${listed([...queues.keys()])}`));
  const notAllowed = queue(() => ({ ...plain(405, "use GET"), headers: { allow: "GET, HEAD" } }));

  return server.on("request", ({ method, url = "", rawHeaders, socket }, response) => {
    const peer = port.peerAt(addressOf(socket));
    if (!peer) return;
    const isFirst = peer.requests === 0;
    port.charge(peer, requestCost(rawHeaders));
    if (!isFirst) return;
    if (method !== "GET" && method !== "HEAD") notAllowed(response);
    else (queues.get(url.split("?")[0]!) ?? notFound)(response);
  });
}

/** Answers each request with a page that was made after it arrived, one page at a time. */
function queueFor(route: Route, port: Port, maker: PageMaker): (response: ServerResponse) => void {
  const waiting = new Set<ServerResponse>();
  let isBusy = false;

  async function answerWaiting(): Promise<void> {
    const [first, ...others] = [...waiting] as [ServerResponse, ...ServerResponse[]];
    const start = performance.now();
    const page = await Promise.try(route).catch(failure);
    let cost = performance.now() - start;
    // The first reader gets each chunk as it is made, so a page is held whole only if others wait for it too.
    const kept: Buffer[] = [];
    try {
      cost += await maker.make(page.body, (text) => {
        const chunk = Buffer.from(text);
        send(first, page, chunk);
        if (others.length > 0) kept.push(chunk);
      });
    } catch (error) {
      // The status may have been sent, so only a cut connection can tell that the page is not whole.
      failure(error);
      for (const response of [first, ...others]) waiting.delete(response.destroy());
      return;
    }
    waiting.delete(first);
    first.end();

    const rest = delay(REST * cost);
    const length = kept.reduce((sum, chunk) => sum + chunk.length, 0);
    for (const response of others) {
      if (length > PACE && waiting.has(response)) await delay(length / PACE);
      for (const chunk of kept) send(response, page, chunk);
      waiting.delete(response);
      response.end();
    }
    await rest;
  }

  function send(response: ServerResponse, { status = 200, type, headers }: Page, chunk: Buffer): void {
    const peer = port.peerAt(addressOf(response.req.socket));
    if (!waiting.has(response) || !peer) return;
    if (!response.headersSent) {
      response.writeHead(status, { ...headers, "content-type": type, connection: "close" });
    }
    response.write(chunk);
    port.charge(peer, 0);
  }

  return async (response) => {
    waiting.add(response.once("close", () => waiting.delete(response)));
    if (isBusy) return;
    isBusy = true;
    try {
      while (waiting.size > 0) await answerWaiting();
    } finally {
      isBusy = false;
    }
  };
}

function failure(error: unknown): Page {
  const { message } = asScalerError(error);
  log.error("cannot make a page", { error: message });
  return plain(500, message);
}
