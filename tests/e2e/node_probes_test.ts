// The probes of the example ScaledJob, which the recommended Helm values share, on real Nodes.
import assert from "node:assert/strict";
import { manifest } from "../support/cluster.ts";
import { CHROME } from "../support/grid.ts";
import { passes } from "../support/kubelet.ts";
import { need, until } from "../support/process.ts";
import { RealGrid } from "../support/selenium.ts";

const WITHIN = 120_000;
const [CONTAINER] = manifest("scaledjob-example.yaml")[0].spec.jobTargetRef.template.spec.containers;
const { readinessProbe, livenessProbe } = CONTAINER;
const withVariable = (name, value) => ({ env: [...CONTAINER.env, { name, value }] });

Deno.test("the recommended Helm values end an unused Node as the example does", () => {
  const [values] = manifest("helm-values-recommended.yaml");
  for (const browser of ["chromeNode", "firefoxNode", "edgeNode"]) {
    assert.deepEqual(values[browser].livenessProbe, { enabled: true, ...livenessProbe });
  }
});

Deno.test("a Job's probes", async (t) => {
  await need("curl", "curl");
  await using grid = new RealGrid();
  const slots = (count = 1) => grid.relay([count, CHROME]);
  const endIfUnused = async (node, container = CONTAINER) =>
    assert.ok(await passes(livenessProbe, container, node));
  const ends = async (node) => {
    await until("the Node to exit", () => node.status, WITHIN);
    assert.equal(node.status.code, 0);
    await until("the Node to leave", async () => !await grid.lists(node), WITHIN);
  };
  /** Holds the next browser in its start. */
  function holdBrowser() {
    const released = Promise.withResolvers();
    let starting = false;
    grid.onBrowserStart = () => {
      starting = true;
      return released.promise;
    };
    return { starting: until("a browser to start", () => starting, WITHIN), release: released.resolve };
  }

  await t.step(
    "Ready means registered, and stays so under a test, which the Node is left to finish",
    async () => {
      const node = await grid.startNode(slots(), { drainAfter: 1 });
      const answers = () => fetch(`http://127.0.0.1:${node.port}/status`).then((r) => r.text(), () => false);
      await node.ready("the Node's status", answers, WITHIN);
      assert.equal(await passes(readinessProbe, CONTAINER, node), false);
      await grid.hub();
      await node.ready("Ready", () => passes(readinessProbe, CONTAINER, node), WITHIN);
      assert.ok(await grid.lists(node));

      const session = await grid.session(CHROME);
      await endIfUnused(node);
      assert.ok(await passes(readinessProbe, CONTAINER, node));
      assert.deepEqual(await session.command("GET", "/title"), { value: { ready: true } });
      await session.quit();
      await ends(node);
    },
  );

  await t.step("a test whose browser is starting is left to finish", async () => {
    const node = await grid.node(slots(), { drainAfter: 1 });
    const browser = holdBrowser();
    const request = grid.session(CHROME);
    await browser.starting;
    await endIfUnused(node);
    assert.equal((await grid.lists(node)).status, "UP");
    browser.release();
    const session = await request;
    assert.deepEqual(await session.command("GET", "/title"), { value: { ready: true } });
    await session.quit();
    await ends(node);
  });

  await t.step("an unused Node ends, and a test that comes meanwhile runs on the next one", async () => {
    const node = await grid.node(slots(), { drainAfter: 1 });
    const browser = holdBrowser();
    const ending = endIfUnused(node);
    await browser.starting;
    const request = grid.session(CHROME);
    await grid.queued(1);
    browser.release();
    await ending;
    await ends(node);

    const next = await grid.node(slots(), { drainAfter: 1 });
    await (await request).quit();
    await ends(next);
  });

  await t.step(
    "a Node with a registration secret and two slots ends at the second try; a replica never",
    async () => {
      const secret = ["--registration-secret", "a secret"];
      await using guarded = new RealGrid();
      await guarded.hub(...secret);
      let browsers = 0;
      guarded.onBrowserStart = () => browsers++;
      const node = await guarded.node(guarded.relay([2, CHROME]), {
        maxSessions: 2,
        drainAfter: 2,
        flags: secret,
      });
      const container = withVariable("SE_REGISTRATION_SECRET", "a secret");
      await endIfUnused(node, {
        env: [...container.env, { name: "SE_DRAIN_AFTER_SESSION_COUNT", value: "0" }],
      });
      assert.equal(browsers, 0);
      await endIfUnused(node, container);
      await endIfUnused(node, container);
      await ends(node);
      assert.equal(browsers, 2);
    },
  );
});
