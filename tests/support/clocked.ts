import { configureSync } from "@logtape/logtape";
import { startScaler } from "../../src/cli/scaler.ts";
import { readSettings } from "../../src/cli/settings.ts";
import { connect } from "./scaler.ts";

/** The real server in this process, on a clock that the test moves. */
export async function scalerWithClock(url, env = {}) {
  const lines = [];
  configureSync({
    reset: true,
    sinks: { test: ({ message, properties }) => lines.push({ message: message.join(""), ...properties }) },
    loggers: [
      { category: [], lowestLevel: "info", sinks: ["test"] },
      { category: ["logtape", "meta"], lowestLevel: "error" },
    ],
  });
  const clock = { seconds: 0 };
  const variables = {
    LISTEN_ADDRESS: "127.0.0.1:0",
    HTTP_ADDRESS: "127.0.0.1:0",
    SE_GRID_URL: url,
    SE_GRID_SNAPSHOT_MAX_AGE: "0",
    SE_GRID_HTTP_TIMEOUT: "60s",
    ...env,
  };
  const scaler = await startScaler(
    readSettings(new Map(), (name) => variables[name]),
    () => clock.seconds * 1000,
  );
  const keda = connect(scaler.address);
  const get = (path) => fetch(`http://${scaler.httpAddress}${path}`);
  const metrics = async () => await (await get("/metrics")).text();
  return {
    ...keda,
    clock,
    httpAddress: scaler.httpAddress,
    get,
    metrics,
    logs: (message) => lines.filter((line) => message === undefined || line.message === message),
    /** The lines of one metric, less its prefix. */
    series: async (name) =>
      (await metrics()).replaceAll("selenium_grid_scaler_", "").split("\n").filter((line) =>
        line.startsWith(`${name}{`)
      ),
    [Symbol.asyncDispose]: () => (keda.client.close(), scaler.stop()),
  };
}
