import assert from "node:assert/strict";
import { KedaClient } from "../../src/keda/client.ts";
import { HEALTH_SERVICE, SCALER_SERVICE } from "../../src/keda/protocol.ts";
import { status } from "@grpc/grpc-js";
import { VARIABLES } from "../../src/cli/permissions.ts";
import { ROOT, run, start, until } from "./process.ts";

/** SCALER_PROGRAM runs the same tests against the built file. */
export const PROGRAM = Deno.env.get("SCALER_PROGRAM") ?? "src/main.ts";
export const launch = (program = PROGRAM) => ["sh", `${ROOT}scripts/launch.sh`, Deno.execPath(), program];

/** Makes glibc scribble on freed memory, so that a use after free crashes at once. */
export const POISON = { MALLOC_PERTURB_: "165", GLIBC_TUNABLES: "glibc.malloc.tcache_count=0" };

/** An empty variable is an unset one, so the developer's own settings stay out. */
export const CLEAN = {
  ...Object.fromEntries(VARIABLES.map((name) => [name, ""])),
  NO_COLOR: "1",
  DENO_NO_UPDATE_CHECK: "1",
};

/** Runs the command line as a user does, to its end. */
export function cli(args, { env, ...options } = {}) {
  return run([...launch(), ...args], { env: { ...CLEAN, ...env }, ...options });
}

/**
 * Starts the real server on loopback. Unless `env` says otherwise, every poll sees a new snapshot,
 * and a busy machine makes none time out.
 */
export async function runScaler(env = {}, { command = launch(), args = [], security, ...options } = {}) {
  const process = start([...command, ...args], {
    env: {
      ...CLEAN,
      LISTEN_ADDRESS: "127.0.0.1:0",
      SE_GRID_SNAPSHOT_MAX_AGE: "0",
      SE_GRID_HTTP_TIMEOUT: "60s",
      ...env,
    },
    ...options,
  });
  const logs = (message) =>
    process.output.split("\n").slice(0, -1).map((line) => JSON.parse(line))
      .filter((line) => message === undefined || line.message === message);
  const listening = await process.ready(
    "listening",
    () => process.output.includes('"listening"') && logs("listening")[0],
  );
  const [address, http] = [listening.address, listening.httpAddress].map((each) =>
    each?.replace(/^:/, "127.0.0.1:")
  );
  const keda = connect(address, security);
  return Object.assign(process, keda, {
    address,
    listening,
    logs,
    logged: (message, count = 1) =>
      until(() => `"${message}" in\n${process.output}`, () => logs(message).length >= count && logs(message)),
    get: (path) => fetch(`http://${http}${path}`),
    [Symbol.asyncDispose]() {
      keda.client.close();
      return process.kill();
    },
  });
}

/** KEDA's and kubelet's calls, on a connection of their own. */
export function connect(address, security) {
  // TLS needs a name.
  return callsOf(new KedaClient(security ? address.replace("127.0.0.1", "localhost") : address, security));
}

export function callsOf(client) {
  const ref = (scalerMetadata, name = "pool") => ({ namespace: "test", name, scalerMetadata });
  const metric = async (metadata, name) => {
    const request = { scaledObjectRef: ref(metadata, name), metricName: "asked" };
    return (await client.call(SCALER_SERVICE.GetMetrics, request)).metricValues[0].metricValue;
  };
  return {
    client,
    metric,
    poll: (metadata, name) => client.poll(ref(metadata, name)),
    health: async (service = "") => (await client.call(HEALTH_SERVICE.Check, { service })).status,
    stream: ({ path, requestSerialize, responseDeserialize }, request) =>
      client.makeServerStreamRequest(path, requestSerialize, responseDeserialize, request),
    /** Asserts that GetMetrics fails so, with one short line, and gives that line. */
    async fails(metadata, code, pattern) {
      const error = await metric(metadata).then(
        (value) => assert.fail(`expected ${code}, got ${value}`),
        (error) => error,
      );
      assert.equal(status[error.code], code, error.details);
      assert.match(error.details, pattern);
      assert.match(error.details, /^\P{Cc}{1,400}$/u);
      return error.details;
    },
    [Symbol.dispose]: () => client.close(),
  };
}
