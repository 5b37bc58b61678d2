// HTTP/2 by hand, for what no well-behaved client would send.
import { Buffer } from "node:buffer";
import { HEALTH_SERVICE, SCALER_SERVICE } from "../../src/keda/protocol.ts";

export const METHODS = { ...SCALER_SERVICE, ...HEALTH_SERVICE };
export const [DATA, HEADERS, RESET, SETTINGS, PING, WINDOW_UPDATE, CONTINUATION] = [0, 1, 3, 4, 6, 8, 9];
export const [END_STREAM, END_HEADERS] = [1, 4];

export function uint32(number) {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32BE(number);
  return bytes;
}

export function frame(type, flags, stream, payload = []) {
  return Buffer.concat([
    uint32(payload.length * 256 + type),
    Buffer.of(flags),
    uint32(stream),
    Buffer.from(payload),
  ]);
}

/** Starts a connection, on which each answer may send `window` bytes. */
export function preface(window = 2 ** 30) {
  return Buffer.concat([
    Buffer.from("PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"),
    frame(SETTINGS, 0, 0, [0, 4, ...uint32(window)]),
    frame(WINDOW_UPDATE, 0, 0, uint32(2 ** 30)),
  ]);
}

function literal(text) {
  const length = [Math.min(text.length, 127)];
  for (let rest = text.length - 127; rest >= 0; rest = rest < 128 ? -1 : rest >> 7) {
    length.push(rest < 128 ? rest : rest % 128 + 128);
  }
  return Buffer.concat([Buffer.from(length), Buffer.from(text)]);
}

/** A header in HPACK. If it is `indexed`, the byte 0xbe repeats it from then on. */
export function header(name, value, indexed = false) {
  return Buffer.concat([Buffer.of(indexed ? 0x40 : 0), literal(name), literal(value)]);
}

export function callHeaders(method) {
  const fields = {
    ":method": "POST",
    ":scheme": "http",
    ":authority": "scaler",
    ":path": METHODS[method].path,
    "content-type": "application/grpc",
  };
  return Buffer.concat(Object.entries(fields).map(([name, value]) => header(name, value)));
}

/** A gRPC message with its prefix. */
export function prefixed(bytes, compressed = false) {
  return Buffer.concat([Buffer.of(Number(compressed)), uint32(bytes.length), bytes]);
}

export const message = (method, request) => prefixed(METHODS[method].requestSerialize(request));

/** Sends `count` calls. It takes no notice of the scaler's settings or of its flow control. */
export function calls(
  method,
  body,
  { count = 256, end = true, reset, window, piece = 16_384, headers } = {},
) {
  const start = callHeaders(method);
  return function* () {
    yield preface(window);
    for (let id = 1; id < 2 * count; id += 2) {
      const frames = [frame(HEADERS, END_HEADERS, id, Buffer.concat([start, headers?.(id) ?? Buffer.of()]))];
      for (let at = 0; at < body.length; at += piece) {
        const flags = end && at + piece >= body.length ? END_STREAM : 0;
        frames.push(frame(DATA, flags, id, body.subarray(at, at + piece)));
      }
      if (reset) frames.push(frame(RESET, 0, id, uint32(8)));
      yield Buffer.concat(frames);
    }
  };
}
