// Each flood is what one connection sends, and how many such connections are kept going.
import { Buffer } from "node:buffer";
import { gzipSync } from "node:zlib";
import { KIB, MIB } from "../../src/base/limits.ts";
import {
  callHeaders,
  calls,
  CONTINUATION,
  frame,
  header,
  HEADERS,
  message,
  PING,
  preface,
  prefixed,
  SETTINGS,
} from "../support/frames.ts";

function repeating(first, again) {
  return function* () {
    yield Buffer.from(first);
    const many = Buffer.concat(Array(Math.ceil(32 * KIB / again.length)).fill(Buffer.from(again)));
    while (true) yield many;
  };
}

const once = (bytes) => () => [Buffer.from(bytes)];
const get = (path) => `GET ${path} HTTP/1.1\r\nHost: scaler\r\n\r\n`;

/** The floods by name. `slow` is a trigger whose Grid takes 2.5 s, and `quick` one whose Grid answers at once. */
export function floodsOf(slow, quick) {
  const poll = (scalerMetadata, metricName = "m") =>
    message("GetMetrics", { scaledObjectRef: { name: "flood", scalerMetadata }, metricName });
  const padded = (bytes) => poll({ ...slow, padding: "x".repeat(bytes) });
  const keys = Object.fromEntries(Array.from({ length: 25_000 }, (_, i) => [`k${i.toString(36)}`, ""]));
  const secret = "x".repeat(16_000);
  const endless = { count: Infinity };
  const grpc = (connections, send, more) => ({ port: "grpc", connections, send, ...more });
  const http = (connections, send, more) => ({ port: "http", connections, send, ...more });
  const deaf = { deaf: true };
  const big = (id) => id === 1 ? header("x", "x".repeat(4000), true) : Buffer.alloc(50, 0xbe);
  return {
    "none": () => grpc(0),
    "1.9 MB calls": () => grpc(4, calls("GetMetrics", padded(1.9e6), { count: 30 })),
    "200 KiB calls": () => grpc(4, calls("GetMetrics", padded(200 * KIB))),
    "200 KiB calls, many peers": () => grpc(200, calls("GetMetrics", padded(200 * KIB))),
    "25,000 keys a call": () => grpc(8, calls("GetMetrics", poll({ ...slow, ...keys }))),
    "long credentials": () =>
      grpc(8, calls("GetMetrics", poll({ ...slow, username: secret, password: secret }))),
    "half-sent calls": () => grpc(60, calls("GetMetrics", padded(250 * KIB).subarray(0, -1), { end: false })),
    "calls a byte at a time": () => grpc(8, calls("GetMetrics", padded(8 * KIB), { piece: 1, end: false })),
    "many messages a call": () => grpc(8, calls("GetMetrics", Buffer.alloc(16_000), { end: false })),
    "compressed calls": () =>
      grpc(
        8,
        calls("GetMetrics", prefixed(gzipSync(padded(2 * MIB - KIB).subarray(5)), true), {
          headers: () => header("grpc-encoding", "gzip"),
        }),
      ),
    "answers with no window": () =>
      grpc(8, calls("GetMetrics", poll(quick, "m".repeat(250 * KIB)), { window: 0 })),
    "unread answers": () => grpc(100, calls("GetMetrics", poll(quick, "m".repeat(250 * KIB)), endless), deaf),
    "waiting calls": () => grpc(100, calls("GetMetrics", poll(slow))),
    "cancelled calls": () =>
      grpc(8, calls("GetMetrics", poll(slow), { ...endless, reset: true, piece: KIB })),
    "abandoned calls": () => grpc(16, calls("GetMetrics", poll(slow)), { stay: 100 }),
    "health checks": () => grpc(8, calls("Check", message("Check", {}), endless)),
    "health watchers": () => grpc(100, calls("Watch", message("Watch", {}))),
    "repeated headers": () => grpc(8, calls("Check", Buffer.of(), { ...endless, reset: true, headers: big })),
    "half-sent headers": () =>
      grpc(
        120,
        once(Buffer.concat([
          preface(),
          frame(HEADERS, 0, 1, callHeaders("Check")),
          ...Array(7).fill(frame(CONTINUATION, 0, 1, header("x", "x".repeat(16_000)))),
        ])),
      ),
    "unread pings": () => grpc(32, repeating(preface(), frame(PING, 0, 0, Buffer.alloc(8))), deaf),
    "unread settings": () => grpc(32, repeating(preface(), frame(SETTINGS, 0, 0)), deaf),
    "silent peers": () => grpc(1000, once(preface())),
    "pipelined scrapes": () => http(8, once(get("/metrics").repeat(1000)), deaf),
    "endless requests": () => http(200, repeating("", get("/healthz")), deaf),
    "unread scrapes": () => http(300, once(get("/metrics")), deaf),
    "many scrapes": () => http(32, once(get("/metrics"))),
    "half-sent requests": () => http(1000, once(`GET /metrics HTTP/1.1\r\nX: ${"x".repeat(8000)}`)),
    "endless bodies": () =>
      http(
        32,
        repeating("GET /healthz HTTP/1.1\r\nHost: a\r\nContent-Length: 99999999999\r\n\r\n", "x".repeat(KIB)),
      ),
  };
}
