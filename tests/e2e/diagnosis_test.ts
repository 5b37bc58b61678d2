// Each cause of a waiting queue or of idle Nodes, planted behind the real Grid. The scaler runs on a clock that the
// test moves, so that minutes pass at once. Each cause has a browser of its own, and all are there together.
import assert from "node:assert/strict";
import { scalerWithClock } from "../support/clocked.ts";
import { external, scaledJob, yaml } from "../support/explain.ts";
import { mustRun, need, ROOT, tempDir, until } from "../support/process.ts";
import { cli } from "../support/scaler.ts";
import { RealGrid } from "../support/selenium.ts";

const SUFFIXES = ["bbbbb", "ccccc", "ddddd"];
const OFF = { includeOngoingSessions: "false" };
const UNTIL_READY = { strategy: "accurate", pendingPodConditions: ["Ready"] };

const pool = (name, metadata, options) =>
  scaledJob(
    name,
    { browserName: name, ...metadata },
    { ...options, about: { namespace: "test", ...options?.about } },
  );
const triggers = (name, list, scalingStrategy) =>
  pool(name, {}, { spec: { scalingStrategy, triggers: list } });

const POLLING = [
  pool("sound"),
  pool("unschedulable"),
  pool("outdated", { browserVersion: "131.0" }),
  pool("relay"),
  pool("drained"),
  pool("pile"),
  pool("held", { activationThreshold: "1" }),
  pool("full", {}, { spec: { maxReplicaCount: 1 } }),
  pool("value", {}, { kind: "ScaledObject", metricType: "Value" }),
  pool("bare", OFF, { strategy: "accurate" }),
  triggers("cron", [external({ browserName: "cron", ...OFF }), { type: "cron" }], {
    ...UNTIL_READY,
    multipleScalersCalculation: "sum",
  }),
  triggers("two", ["a", "b"].map((browserName) => external({ browserName })), {
    multipleScalersCalculation: "min",
  }),
  pool("keys", { sessionsPerNode: "4" }),
  pool("bad", { nodeMaxSessions: "many" }),
];
const STOPPING = pool("stopping");
const ABSENT = [
  pool("paused", {}, { about: { annotations: { "autoscaling.keda.sh/paused": "true" } } }),
  pool("astray", { scalerAddress: "selenium-scaler.keda:8080" }),
];

/** Each finding's type and triggers. The sound pool and the static Node, with its queue, are in none. */
const OF_SCALER = [
  "bad-trigger bad",
  "not-polling stopping",
  "unclaimed ",
  "will-not-run outdated",
  "activation-threshold held",
  "no-new-nodes unschedulable",
  "no-new-nodes full",
  "unused-slots relay",
  "idle-nodes pile",
  "draining-nodes drained",
];
const OF_MANIFESTS = [
  "bad-trigger bad",
  "paused paused",
  "at-maximum full",
  "combined-triggers two[0],two[1]",
  "strategy cron[0]",
  "metric-type value",
  "ignored-key keys",
];

const OF_ONE_SNAPSHOT = [...OF_MANIFESTS, "unclaimed ", "will-not-run outdated", "activation-threshold held"];

const named = (findings) =>
  findings.map(({ type, triggers }) => `${type} ${triggers}`.replaceAll("test/", ""));

/** A session that the Distributor does not know of keeps the Node from exiting. */
async function stickDraining(grid, node) {
  const post = async (path, body) => {
    const headers = { "content-type": "application/json; charset=utf-8", "x-registration-secret": "" };
    const url = `http://127.0.0.1:${node.port}/se/grid/node/${path}`;
    const response = await fetch(url, { method: "POST", headers, body: JSON.stringify(body) });
    assert.equal(response.status, 200, await response.text());
  };
  await post("session", {
    desiredCapabilities: { browserName: "drained" },
    downstreamDialects: ["W3C"],
    metadata: {},
  });
  await post("drain");
  await until("the Node to drain", async () => (await grid.lists(node)).status === "DRAINING");
}

Deno.test("each cause, planted behind the real Grid, is named", async (t) => {
  await using grid = new RealGrid();
  // No health check or heartbeat may correct the picture of the Node that is stuck draining.
  await grid.hub("--healthcheck-interval", "3600");
  await using scaler = await scalerWithClock(grid.url);
  const node = (browserName, i = 0, more = {}) => {
    const stereotype = { browserName, "se:containerName": `${browserName}-k8vl9-${SUFFIXES[i]}`, ...more };
    return grid.node(grid.relay([1, stereotype]), { flags: ["--heartbeat-period", "3600"] });
  };
  const status = async () => await (await scaler.get("/status.json")).json();
  /** Moves the clock on, with a poll of each trigger every five seconds. */
  async function pass(seconds, resources) {
    for (const end = scaler.clock.seconds + seconds; scaler.clock.seconds < end; scaler.clock.seconds += 5) {
      await Promise.allSettled(
        resources.flatMap(({ metadata: { name }, spec }) =>
          spec.triggers.filter(({ metadata }) => metadata).map(({ metadata }) =>
            scaler.metric(metadata, name)
          )
        ),
      );
    }
  }
  async function explain(...args) {
    const input = yaml([...POLLING, STOPPING, ...ABSENT]);
    const { code, stdout } = await cli(["explain", "--json", "--grid-http-timeout=60s", ...args], { input });
    assert.equal(code, 1);
    return JSON.parse(stdout);
  }

  await Promise.all([node("sound"), node("full"), grid.node(grid.relay([1, { browserName: "static" }]))]);
  await Promise.all(["sound", "full", "static"].map((browserName) => grid.session({ browserName })));
  // The tests for the pile give up, and their Jobs come all the same.
  grid.session({ browserName: "pile" });
  await grid.queued(1);
  await pass(60, [...POLLING, STOPPING]);
  grid.hangUp();
  await grid.queued(0);

  for (const browserName of ["unschedulable", "held", "full", "stopping", "nobodys", "static"]) {
    grid.session({ browserName });
  }
  grid.session({ browserName: "outdated", browserVersion: "131" });
  await grid.queued(7);
  await pass(20, [...POLLING, STOPPING]);
  const [drained] = await Promise.all([
    node("drained"),
    node("outdated", 0, { browserVersion: "130.0" }),
    node("relay", 0, { browserVersion: "131.0" }),
    ...[0, 1, 2].map((i) => node("pile", i)),
  ]);
  // The Distributor matches this to the relay's slot, and the relay then refuses it, again and again.
  grid.session({ browserName: "relay", browserVersion: "stable" });
  await stickDraining(grid, drained);
  await pass(960, POLLING);

  await t.step("by one explain command, from the manifests and the Grid", async () => {
    const { grids: [{ findings }] } = await explain("-f", "-", "--url", grid.url);
    assert.deepEqual(
      new Set(named(findings)),
      new Set(OF_ONE_SNAPSHOT),
    );
  });

  await t.step("and the same from a response that is saved as the manual says", async () => {
    using dir = tempDir();
    const file = dir.write("grid.json", "");
    const [command] = Deno.readTextFileSync(`${ROOT}docs/explain.md`).match(/^curl [^`]*/m);
    await need("curl", "curl");
    await mustRun([
      "sh",
      "-c",
      command.replace("http://localhost:4444/graphql", grid.url).replace("grid.json", file),
    ]);
    const { grids: [{ findings }] } = await explain("-f", "-", "--snapshot", file);
    assert.deepEqual(new Set(named(findings)), new Set(OF_ONE_SNAPSHOT));
  });

  await t.step("by the running scaler, from the calls and the Grid alone", async () => {
    // Few polls catch the relay's request, so after a run of misses its finding must build up again.
    await until("the relay's finding", async () => {
      await pass(5, POLLING);
      return named((await status()).grids[0].findings).includes("unused-slots relay");
    });
    const { grids: [{ findings }], findings: strays } = await status();
    assert.deepEqual(named([...strays, ...findings]).sort(), OF_SCALER.toSorted());
  });

  await t.step("by explain --scaler, which adds what the manifests show", async () => {
    const { grids, findings } = await explain("-f", "-", "--scaler", `http://${scaler.httpAddress}`);
    assert.deepEqual(
      new Set(named([...findings, ...grids[0].findings])),
      // The manifest names the cause of the full pool's lateness.
      new Set([...OF_SCALER, ...OF_MANIFESTS, "not-polling astray"]).difference(
        new Set(["no-new-nodes full"]),
      ),
    );
  });
});
