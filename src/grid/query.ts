import { Buffer } from "node:buffer";
import type { ClientRequest, IncomingMessage } from "node:http";
import { ScalerError } from "../base/errors.ts";
import { LIMITS, MIB } from "../base/limits.ts";
import type { Route } from "./connections.ts";
import { connectionFailure, statusFailure, timeoutFailure } from "./failures.ts";
import type { GridTarget } from "./target.ts";
import { controlTlsFlow } from "../runtime/tls_flow.ts";

/** What can be asked of each session. Every field costs the Grid time, so a query has only those that are needed. */
const SESSION_FIELDS = {
  /** Tells a new session from one that was there before. */
  id: "id",
  /** Tells which slots are busy on a Node that has several stereotypes. */
  slot: "slot { stereotype }",
  /** Holds the usage tag. */
  capabilities: "capabilities",
};
export type SessionField = keyof typeof SESSION_FIELDS;

/** It has only two top-level fields, because each makes the Router fetch its whole state once more. */
export function queryText(fields: readonly SessionField[]): string {
  const sessions = fields.length > 0
    ? ` sessions { ${fields.map((each) => SESSION_FIELDS[each]).join(" ")} }`
    : "";
  return `{ nodesInfo { nodes { id status sessionCount maxSession stereotypes${sessions} } } ` +
    "sessionsInfo { sessionQueueRequests } }";
}

/** Bytes that are enough to see that a response holds data, and its first Node's id. */
const START_LENGTH = 256;

export interface QueryOptions {
  /** With none, the query leaves the sessions out. */
  readonly sessions?: readonly SessionField[];
  /** Milliseconds for all of it: connecting, the whole body, and the sink's work. */
  readonly timeout: number;
}

/** Takes a response's body. A failure of either method ends the query. */
export interface Sink<T> {
  /** How many chunks may wait for it just now. */
  window(): number;
  /** The chunk is the sink's own from then on. */
  push(chunk: ArrayBuffer): Promise<void> | void;
  end(): Promise<T> | T;
}

/**
 * Asks a Grid for its snapshot, and streams the answer into the sink no faster than the sink takes it.
 *
 * @throws {ScalerError} for `describeFailure` to finish.
 */
export function queryGrid<T>(
  target: GridTarget,
  route: Route,
  { sessions = [], timeout }: QueryOptions,
  sink: Sink<T>,
): Promise<T> {
  return post(target, route, queryText(sessions), timeout, sink);
}

/**
 * Whether the Grid answers a query with these credentials. This one asks for nothing, so the Router need not fetch its
 * state. Status 200 is not enough, since a gateway may send its login page with that.
 *
 * @throws {ScalerError} as {@link queryGrid} does.
 */
export async function answersQueries(target: GridTarget, route: Route, timeout: number): Promise<boolean> {
  return /^\s*\{\s*"data"\s*:\s*\{/.test(await startOfAnswer(target, route, "{ __typename }", timeout));
}

/**
 * The id of one of the Grid's Nodes, if it has any. That tells one Grid from another for much less than a snapshot.
 *
 * @throws {ScalerError} as {@link queryGrid} does.
 */
export async function someNodeId(
  target: GridTarget,
  route: Route,
  timeout: number,
): Promise<string | undefined> {
  const start = await startOfAnswer(target, route, "{ nodesInfo { nodes { id } } }", timeout);
  return /"nodes"\s*:\s*\[\s*\{\s*"id"\s*:\s*"([^"]+)"/.exec(start)?.[1];
}

function startOfAnswer(target: GridTarget, route: Route, query: string, timeout: number): Promise<string> {
  let start = "";
  return post(target, route, query, timeout, {
    window: () => Infinity,
    push: (chunk) => void (start += Buffer.from(chunk).toString("latin1", 0, START_LENGTH - start.length)),
    end: () => start,
  });
}

function post<T>(
  target: GridTarget,
  route: Route,
  query: string,
  timeout: number,
  sink: Sink<T>,
): Promise<T> {
  const { promise, resolve, reject } = Promise.withResolvers<T>();
  let request: ClientRequest | undefined;
  let answered = false;
  let failed = false;
  const timer = setTimeout(() => fail(timeoutFailure(timeout, answered)), timeout);

  function fail(error: unknown): void {
    failed = true;
    reject(error);
    if (!request) return;
    // Deno would take this for the Grid closing an idle connection, and send the query again with no caller.
    request.reusedSocket = false;
    request.destroy();
  }

  function send(): void {
    const headers = {
      "content-type": "application/json; charset=utf-8",
      "user-agent": "selenium-grid-scaler",
      ...target.authorization && { authorization: target.authorization },
    };
    // This timeout frees a tunnel that a silent proxy never completes, which destroying the request does not.
    const options = {
      method: "POST",
      headers,
      agent: route.agent,
      lane: route.lane,
      ...route.proxy && { timeout: timeout + 1000 },
    };
    request = route.request(target.url, options, receive);
    request.on("error", (error: NodeJS.ErrnoException) => {
      if (failed) return;
      // The Grid may have closed an idle connection just as it was taken up again.
      if (request!.reusedSocket && !answered && ["ECONNRESET", "EPIPE"].includes(error.code!)) send();
      else fail(connectionFailure(error, target, route.proxy, answered));
    });
    request.end(JSON.stringify({ query }));
  }

  function receive(response: IncomingMessage): void {
    answered = true;
    response.on("error", (error) => fail(connectionFailure(error, target, route.proxy, answered)));
    if (response.statusCode !== 200) return fail(statusFailure(response, target, route.proxy));
    if (Number(response.headers["content-length"]) > LIMITS.response) return fail(tooLarge());
    feed(response, sink, () => failed).then(resolve, fail);
  }

  try {
    send();
  } catch (error) {
    fail(connectionFailure(error as Error, target, route.proxy, answered));
  }
  return promise.finally(() => clearTimeout(timer));
}

/** Feeds the body to the sink. After a failure it gets nothing more, because its snapshot has been dropped. */
function feed<T>(response: IncomingMessage, sink: Sink<T>, hasFailed: () => boolean): Promise<T> {
  const { promise, resolve, reject } = Promise.withResolvers<T>();
  const { socket } = response;
  let bytes = 0;
  let waiting = 0;
  controlTlsFlow(socket);
  socket.on("data", release);
  response.on("data", async (chunk: Uint8Array<ArrayBuffer>) => {
    if (hasFailed()) return;
    bytes += chunk.length;
    if (bytes > LIMITS.response) return reject(tooLarge());
    if (++waiting >= sink.window()) response.pause();
    try {
      await sink.push(ownsBuffer(chunk) ? chunk.buffer : new Uint8Array(chunk).buffer);
      if (--waiting <= sink.window() / 2) response.resume();
    } catch (error) {
      reject(error);
    }
  });
  response.on("end", () => {
    socket.off("data", release);
    if (!hasFailed()) Promise.try(() => sink.end()).then(resolve, reject);
  });
  return promise;
}

/** The HTTP parser has copied the body out of each read. Left to the collector, the reads add 30 MiB. */
function release(read: Uint8Array<ArrayBuffer>): void {
  if (ownsBuffer(read)) read.buffer.transfer(0);
}

function ownsBuffer(view: Uint8Array): boolean {
  return view.length > 0 && view.length === view.buffer.byteLength;
}

function tooLarge(): ScalerError {
  const limit = `the limit of ${LIMITS.response / MIB} MiB`;
  return new ScalerError(
    "limit",
    `answered with more than ${limit}; shorten its queue, or shrink the requests' profiles`,
  );
}
