// grpc-js has no public way to limit a call's headers, or to see its connections and the bytes of its calls.
// tests/service/floods_test.ts fails if these private members change.
import type { Http2Server, ServerOptions } from "node:http2";
import type { Server } from "@grpc/grpc-js";

interface Internals {
  commonServerOptions: ServerOptions;
  createHttp2Server(credentials: unknown): Http2Server;
}

/** Calls `prepare` with each HTTP/2 server that grpc-js makes from now on, and limits their headers. */
export function reachTransport(
  server: Server,
  limits: { readonly headers: number; readonly headerBytes: number },
  prepare: (transport: Http2Server) => void,
): void {
  const internals = server as unknown as Internals;
  const options = internals.commonServerOptions;
  options.maxHeaderListPairs = limits.headers;
  options.settings = { ...options.settings, maxHeaderListSize: limits.headerBytes };
  const create = internals.createHttp2Server.bind(server);
  internals.createHttp2Server = (credentials) => {
    const transport = create(credentials);
    prepare(transport);
    return transport;
  };
}
