// The hooks and the idle timer of the two examples and of the chart's values, on real Nodes.
import assert from "node:assert/strict";
import { setTimeout as delay } from "node:timers/promises";
import { certificate } from "../support/certificates.ts";
import { manifest } from "../support/cluster.ts";
import { CHROME } from "../support/grid.ts";
import { mustRun, need, run, tempDir, until } from "../support/process.ts";
import { RealGrid } from "../support/selenium.ts";

const WITHIN = 120_000;
const [JOB] = manifest("scaledjob-example.yaml")[0].spec.jobTargetRef.template.spec.containers;
const [REPLICA] = manifest("scaledobject-example.yaml")[1].spec.template.spec.containers;
const [VALUES] = manifest("helm-values-recommended.yaml");
const { postStart, preStop } = JOB.lifecycle;

/** The recommended values of a browser, as the chart renders them for Jobs or for Deployments. */
const rendered = (scalingType, browser = "chromeNode") =>
  JSON.parse(
    JSON.stringify(VALUES[browser]).replaceAll("{{ $.Values.autoscaling.scalingType }}", scalingType),
  );

/** Runs a hook or a probe. `message` is what it leaves for `kubectl describe`. */
async function outcome({ exec }, node, variables = {}, container = JOB) {
  await need("curl", "curl");
  using dir = tempDir();
  const log = dir.write("termination-log", "");
  const command = exec.command.map((word) => word.replaceAll("/dev/termination-log", log));
  const env = Object.fromEntries(container.env.map(({ name, value }) => [name, value]));
  const { code } = await run(command, { env: { ...env, SE_NODE_PORT: `${node.port}`, ...variables } });
  return { code, message: Deno.readTextFileSync(log) };
}
const passes = async (...args) => assert.deepEqual(await outcome(...args), { code: 0, message: "" });

/** Runs a preStop hook, and stops the Node as soon as that returns, as Kubernetes does. */
const evict = (hook, node, ...rest) => passes(hook, node, ...rest).finally(() => node.kill());

/** Starts a Node, and waits only until it answers. */
async function answeringNode(grid, options) {
  const node = await grid.startNode(grid.relay([1, CHROME]), options);
  const answers = () => fetch(`http://127.0.0.1:${node.port}/status`).then((r) => r.text(), () => false);
  await node.ready("the Node's status", answers, WITHIN);
  return node;
}

/** Holds the next browser in its start. */
function holdBrowser(grid) {
  const released = Promise.withResolvers();
  let starting = false;
  grid.onBrowserStart = () => {
    starting = true;
    return released.promise;
  };
  return { starting: until("a browser to start", () => starting, WITHIN), release: released.resolve };
}

async function ends(grid, node) {
  await until("the Node to exit", () => node.status, WITHIN);
  assert.equal(node.status.code, 0);
  await until("the Node to leave", async () => !await grid.lists(node), WITHIN);
}

/** Ends a test, which must still be alive. */
async function finish(session) {
  assert.deepEqual(await session.command("GET", "/title"), { value: { ready: true } });
  await session.quit();
}

Deno.test("the chart's values give each browser the example's Job", () => {
  const [{ spec }] = manifest("scaledjob-example.yaml");
  const { scaledOptions, scaledJobOptions } = VALUES.autoscaling;
  assert.partialDeepStrictEqual(spec, { ...scaledOptions, ...scaledJobOptions });
  for (const browser of ["chromeNode", "firefoxNode", "edgeNode"]) {
    const { lifecycle, livenessProbe } = rendered("job", browser);
    assert.deepEqual([lifecycle, livenessProbe], [JOB.lifecycle, { enabled: true, ...JOB.livenessProbe }]);
  }
});

Deno.test("a Job's Node", async (t) => {
  await using grid = new RealGrid();
  const slots = () => grid.relay([1, CHROME]);
  const endIfUnused = (node) => passes(JOB.livenessProbe, node);

  await t.step(
    "postStart gives up on a Node that does not register, and says why, and all of the pod ends",
    async () => {
      const node = await answeringNode(grid, { drainAfter: 1 });
      const { code, message } = await outcome(postStart, node, { SE_NODE_REGISTER_PERIOD: "2" });
      assert.equal(code, 1);
      assert.match(message, /did not register.*SE_EVENT_BUS_HOST/);
      const recorderProbe = VALUES.videoRecorder.livenessProbe;
      await passes(recorderProbe, node);
      // Kubernetes runs preStop after a failed postStart too, whether or not Java still runs.
      await evict(preStop, node);
      await passes(preStop, node);
      assert.equal((await outcome(recorderProbe, node)).code, 1);
    },
  );

  await t.step(
    "postStart waits for a Node that is slow to register, and the timer spares its test",
    async () => {
      const node = await answeringNode(grid, { drainAfter: 1 });
      const listedOnReturn = passes(postStart, node).then(() => grid.lists(node));
      await endIfUnused(node);
      await grid.hub();
      assert.ok(await listedOnReturn);

      const session = await grid.session(CHROME);
      await endIfUnused(node);
      await finish(session);
      await ends(grid, node);
    },
  );

  await t.step("the timer spares a test whose browser is starting", async () => {
    const node = await grid.node(slots(), { drainAfter: 1 });
    const browser = holdBrowser(grid);
    const request = grid.session(CHROME);
    await browser.starting;
    await endIfUnused(node);
    assert.equal((await grid.lists(node)).status, "UP");
    browser.release();
    await finish(await request);
    await ends(grid, node);
  });

  await t.step("an unused Node ends, and a test that comes meanwhile runs on the next one", async () => {
    const node = await grid.node(slots(), { drainAfter: 1 });
    const browser = holdBrowser(grid);
    const ending = endIfUnused(node);
    await browser.starting;
    const request = grid.session(CHROME);
    await grid.queued(1);
    browser.release();
    await ending;
    await ends(grid, node);

    const next = await grid.node(slots(), { drainAfter: 1 });
    await (await request).quit();
    await ends(grid, next);
  });

  await t.step("an eviction spares a test whose browser is starting", async () => {
    const node = await grid.node(slots(), { drainAfter: 1 });
    const browser = holdBrowser(grid);
    const request = grid.session(CHROME);
    await browser.starting;
    const eviction = evict(preStop, node);
    // A Node that had been told to drain would be gone after one second.
    await delay(3000);
    browser.release();
    const session = await request;
    await delay(3000);
    await finish(session);
    await eviction;
  });
});

Deno.test("when the hub has gone, no pod is left for its whole grace period", async () => {
  await using grid = new RealGrid();
  const hub = await grid.hub();
  const start = (drainAfter) => grid.node(grid.relay([1, CHROME]), { drainAfter });
  const busy = await start(0);
  await grid.session(CHROME);
  const [unused, evicted] = [await start(1), await start(1)];
  await hub.kill();

  await evict(preStop, evicted);

  await passes(JOB.livenessProbe, unused);
  assert.equal((await outcome(JOB.livenessProbe, unused)).code, 1);
  await evict(preStop, unused);

  const eviction = evict(REPLICA.lifecycle.preStop, busy, {}, REPLICA);
  await delay(3000);
  const url = `http://127.0.0.1:${busy.port}`;
  const { value: { node: { slots: [{ session }] } } } = await (await fetch(`${url}/status`)).json();
  const quit = await fetch(`${url}/session/${session.sessionId}`, { method: "DELETE" });
  assert.deepEqual(await quit.json(), { value: null });
  await eviction;
});

Deno.test("Nodes with TLS and a registration secret", async (t) => {
  using dir = tempDir();
  const { cert, key } = await certificate("node");
  const [certFile, trusted] = [dir.write("cert", cert), `${dir.path}/trusted`];
  await mustRun([
    "keytool",
    "-importcert",
    "-noprompt",
    "-file",
    certFile,
    "-keystore",
    trusted,
    "-storepass",
    "public",
  ]);
  using cleanUp = new DisposableStack();
  Deno.env.set(
    "JDK_JAVA_OPTIONS",
    `-Djavax.net.ssl.trustStore=${trusted} -Djavax.net.ssl.trustStorePassword=public`,
  );
  cleanUp.defer(() => Deno.env.delete("JDK_JAVA_OPTIONS"));

  const SE_REGISTRATION_SECRET = "a secret";
  const secret = ["--registration-secret", SE_REGISTRATION_SECRET];
  const flags = [...secret, "--https-certificate", certFile, "--https-private-key", dir.write("key", key)];
  await using grid = new RealGrid();
  await grid.hub(...secret);

  await t.step("the timer ends a Job of two slots at the second try, and never a replica", async () => {
    let browsers = 0;
    grid.onBrowserStart = () => browsers++;
    const node = await grid.node(grid.relay([2, CHROME]), { maxSessions: 2, drainAfter: 2, flags });
    const variables = { SE_REGISTRATION_SECRET, SE_SERVER_PROTOCOL: "https" };
    await passes(postStart, node, variables);
    await passes(rendered("deployment").livenessProbe, node, variables);
    await passes(JOB.livenessProbe, node, { ...variables, SE_DRAIN_AFTER_SESSION_COUNT: "0" });
    assert.equal(browsers, 0);
    await passes(JOB.livenessProbe, node, variables);
    await passes(JOB.livenessProbe, node, variables);
    await ends(grid, node);
    assert.equal(browsers, 2);
  });

  const hooks = {
    "a Job's": [preStop, JOB, 2],
    "a replica's": [REPLICA.lifecycle.preStop, REPLICA, 0],
    "the chart's replica's": [rendered("deployment").lifecycle.preStop, REPLICA, 0],
  };
  for (const [whose, [hook, container, drainAfter]] of Object.entries(hooks)) {
    await t.step(`${whose} preStop drains its Node, and returns only when its test has ended`, async () => {
      const node = await grid.node(grid.relay([1, CHROME]), { drainAfter, flags });
      const session = await grid.session(CHROME);
      // The images turn TLS on by the first of these, and leave the second at its default.
      const variables = { SE_ENABLE_TLS: "true", SE_SERVER_PROTOCOL: "http", SE_REGISTRATION_SECRET };
      const eviction = evict(hook, node, variables, container);
      await node.ready("DRAINING", async () => (await grid.lists(node)).status === "DRAINING", WITHIN);
      await delay(3000);
      await finish(session);
      await eviction;
    });
  }
});
