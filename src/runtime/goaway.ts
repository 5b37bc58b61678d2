// Works around denoland/deno#36788. When a peer sends GOAWAY on an idle connection, node:http2 closes the session
// from inside the native receive call, which then uses the freed memory and may abort the process. So a session's
// close() and destroy() are held back from its `goaway` event until that call has returned.
// grpc-js gives no handle on its sessions: import this module before it, for its effect on node:http2.
import http2 from "node:http2";
import process from "node:process";

function guard<Session extends http2.Http2Session>(session: Session): Session {
  let receiving = false;
  // A listener would not do: grpc-js clients remove all of a session's listeners.
  const emit = session.emit.bind(session) as (...event: unknown[]) => boolean;
  session.emit = (...event: unknown[]) => {
    if (event[0] === "goaway") {
      receiving = true;
      setImmediate(() => receiving = false);
    }
    return emit(...event);
  };
  for (const method of ["close", "destroy"] as const) {
    const original = session[method].bind(session) as (...args: unknown[]) => void;
    session[method] = (...args: unknown[]) =>
      receiving ? void setImmediate(original, ...args) : original(...args);
  }
  return session;
}

const { connect, createSecureServer, createServer } = http2;
const WRAPPERS = Object.entries({
  connect: (...args: Parameters<typeof connect>) => guard(connect(...args)),
  createServer: (...args: Parameters<typeof createServer>) => createServer(...args).on("session", guard),
  createSecureServer: (...args: Parameters<typeof createSecureServer>) =>
    createSecureServer(...args).on("session", guard),
});
// Unlike an assignment, this does not throw if Deno has made the module read-only.
for (const [name, wrapper] of WRAPPERS) Reflect.set(http2, name, wrapper);

/** Whether the module that `require` gives to grpc-js has the wrappers. */
export function guardsGoaway(): boolean {
  const required = process.getBuiltinModule("http2");
  return WRAPPERS.every(([name, wrapper]) => Reflect.get(required, name) === wrapper);
}
