import assert from "node:assert/strict";
import { loadAll } from "js-yaml";
import { certificate } from "../support/certificates.ts";
import { need, ROOT, start, tempDir, until } from "../support/process.ts";
import { cli, runScaler } from "../support/scaler.ts";
import { RealGrid } from "../support/selenium.ts";

const CHROME = { browserName: "chrome", platformName: "linux" };
const FIREFOX = { browserName: "firefox", platformName: "linux" };

const times = (count, each) => Array.from({ length: count }, each);

/**
 * Waits for the number. With a live Node one look is not enough: the Grid's picture of its Nodes lags, and while a
 * Node has room the Distributor keeps taking requests off the queue, where they do not show, and putting them back.
 */
async function settles(scaler, metadata, expected, name) {
  let metric;
  await until(
    () => `the metric ${expected}, not ${metric}`,
    async () => (metric = await scaler.metric(metadata, name)) === expected,
    60_000,
  );
}

Deno.test("standalone, with Basic authentication, a sub-path and HTTPS", async () => {
  using dir = tempDir();
  const ca = await certificate("ca");
  const login = { username: "admin", password: "p#a/s@s" };
  await using grid = new RealGrid();
  await grid.standalone(grid.relay([1, CHROME]), { ...await certificate("grid", ca), ca: ca.cert, ...login });
  await grid.session(CHROME);
  times(2, () => grid.session(CHROME));
  await grid.queued(2);

  // As the chart writes it: unescaped, in the URL.
  const embedded = grid.url.replace("//", `//${login.username}:${login.password}@`);
  await using trusting = await runScaler({
    SE_GRID_URL: embedded,
    SE_GRID_CA_FILE: dir.write("ca.pem", ca.cert),
  });
  assert.deepEqual(await trusting.poll(CHROME), {
    metricName: "selenium-grid-chrome-linux",
    metric: 3,
    active: true,
  });
  await trusting.fails(
    { ...login, password: "wrong" },
    "UNAVAILABLE",
    /HTTP 401.*check the username and password/,
  );
  await trusting.fails({ ...login, url: grid.base }, "UNAVAILABLE", /HTTP 404.*\/graphql/);
  await trusting.fails({ ...login, url: `${grid.base}/ui` }, "UNAVAILABLE", /not JSON/);
  await trusting.fails({ url: grid.url.replace("https", "http") }, "UNAVAILABLE", /use https:/);

  await using scaler = await runScaler({
    SE_GRID_URL: grid.url,
    SE_USERNAME: login.username,
    SE_PASSWORD: login.password,
  });
  await scaler.fails(CHROME, "UNAVAILABLE", /not trusted/);
  assert.equal(await scaler.metric({ ...CHROME, unsafeSsl: "true" }), 3);
});

Deno.test("hub and Nodes", async (t) => {
  await using grid = new RealGrid();
  await grid.hub();
  /**
   * Each step starts from an empty Grid, so after a failure the rest would only mislead. It gets a scaler of its
   * own, because a scaler counts every trigger that has lately polled it.
   */
  async function step(name, run) {
    await using scaler = await runScaler({ SE_GRID_URL: grid.url, WARM_UP: "0" });
    assert.ok(await t.step(name, () => run(scaler)), `"${name}" failed`);
  }

  await step("a queue of more than 100, with odd requests in it", async (scaler) => {
    times(130, (_, i) => grid.session({ ...CHROME, "se:name": `test/${i}` }));
    grid.session({ ...CHROME, browserVersion: 131, "se:downloadsEnabled": "true" });
    await grid.queued(131);
    assert.equal(await scaler.metric(CHROME), 131);
    assert.equal(await scaler.metric({ ...CHROME, browserVersion: "131.0" }, "pinned"), 1);
    assert.equal(await scaler.metric(CHROME), 130);
    const { code, stdout } = await cli([
      "explain",
      "--url",
      grid.url,
      "browserName=chrome",
      "browserVersion=130.0",
    ]);
    assert.match(stdout, /arguments +130 +0 +130 .*1 request: chrome, version 131/s);
    assert.equal(code, 1);
    grid.hangUp();
    await settles(scaler, CHROME, 0);
  });

  await step(
    "a deep request is counted, until it is too deep for the Grid itself to show",
    async (scaler) => {
      const nested = (depth) => ({
        ...CHROME,
        "my:deep": JSON.parse(`${"[".repeat(depth)}1${"]".repeat(depth)}`),
      });
      grid.session(nested(99));
      await settles(scaler, CHROME, 1);
      grid.session(nested(100));
      await grid.queued(2);
      await scaler.fails(CHROME, "UNAVAILABLE", /end the test whose request nests 100 levels deep/);
      grid.hangUp();
      await grid.queued(0);
    },
  );

  await step(
    "as many Nodes as the metric asks for start every session, with none to spare",
    async (scaler) => {
      const pool = { ...CHROME, nodeMaxSessions: "2" };
      const requests = times(5, () => grid.session(CHROME));
      await grid.queued(5);
      const wanted = await scaler.metric(pool);
      const nodes = await Promise.all(
        times(wanted, () => grid.node(grid.relay([2, CHROME]), { maxSessions: 2 })),
      );
      const sessions = await Promise.all(requests);
      await settles(scaler, pool, 3);
      await settles(scaler, { ...pool, counting: "keda" }, 5, "by-sessions");
      assert.deepEqual((await grid.state()).nodes.map(({ sessionCount }) => sessionCount).sort(), [1, 2, 2]);
      await Promise.all(sessions.map(({ quit }) => quit()));
      await settles(scaler, pool, 0);
      await Promise.all(nodes.map((node) => node.kill("SIGTERM")));
      await until("the Nodes to leave", async () => (await grid.state()).nodes.length === 0, 60_000);
    },
  );

  await step(
    "a mixed Node offers only its matching slots; drained by the example's preStop hook, none",
    async (scaler) => {
      const node = await grid.node(grid.relay([1, CHROME], [4, FIREFOX]), { maxSessions: 4 });
      const running = await grid.session(CHROME);
      times(2, () => grid.session(CHROME));
      await grid.queued(2);
      // A scaler that booked the two on the Node's free Firefox slots would never get past 1.
      await settles(scaler, CHROME, 3);

      await need("curl", "curl");
      const [, deployment] = loadAll(Deno.readTextFileSync(`${ROOT}deploy/scaledobject-example.yaml`));
      const { command } = deployment.spec.template.spec.containers[0].lifecycle.preStop.exec;
      await using hook = start(command, {
        env: { SE_NODE_PORT: new URL((await grid.state()).nodes[0].uri).port },
      });
      await hook.ready("DRAINING", async () => (await grid.state()).nodes[0].status === "DRAINING", 60_000);
      grid.session(FIREFOX);
      await grid.queued(3);
      await settles(scaler, CHROME, 3);
      await settles(scaler, { ...FIREFOX, includeOngoingSessions: "false" }, 1, "firefox");
      assert.equal(hook.status, undefined);
      await running.quit();
      await node.exited;
      assert.equal((await hook.exited).code, 0);
      grid.hangUp();
      await grid.queued(0);
      await settles(scaler, CHROME, 0);
    },
  );

  await step("a session in real Chromium", async (scaler) => {
    const [binary, driver] = [await need("chromium", "Chromium"), await need("chromedriver", "ChromeDriver")];
    const quiet = [
      "--disable-background-networking",
      "--disable-component-update",
      "--disable-sync",
      "--no-first-run",
      "--disable-quic",
    ];
    const args = ["--headless=new", "--disable-gpu", ...quiet, ...Deno.uid() === 0 ? ["--no-sandbox"] : []];
    const request = grid.session(CHROME);
    await grid.queued(1);
    assert.equal(await scaler.metric(CHROME), 1);
    await grid.node(`[[node.driver-configuration]]
      display-name = "chromium"
      max-sessions = 1
      webdriver-executable = "${driver}"
      stereotype = '${JSON.stringify({ ...CHROME, "goog:chromeOptions": { binary, args } })}'`);
    const session = await request;
    const { value } = await session.command("POST", "/execute/sync", {
      script: "return navigator.userAgent",
      args: [],
    });
    assert.match(value, /HeadlessChrome/);
    await settles(scaler, CHROME, 1);
    assert.equal(await scaler.metric({ ...CHROME, includeOngoingSessions: "false" }, "accurate"), 0);
    await session.quit();
    await settles(scaler, CHROME, 0);
  });

  await step("the server warns of a stranded request, in its own time", async (scaler) => {
    grid.session(FIREFOX);
    const warnings = () => scaler.logs("no trigger claims these requests");
    await until("the warning", async () => await scaler.poll(CHROME) && warnings().length > 0, 90_000);
    assert.deepEqual(warnings().map(({ requests, count }) => [requests, count]), [[
      "firefox, platform linux",
      1,
    ]]);
  });
});

Deno.test("fully distributed: killing the Distributor gives an error, not zero", async () => {
  await using grid = new RealGrid();
  const distributor = await grid.distributed();
  await using scaler = await runScaler({ SE_GRID_URL: grid.url, SE_GRID_HTTP_TIMEOUT: "20s" });
  const request = grid.session(CHROME);
  await grid.queued(1);
  assert.equal(await scaler.metric(CHROME), 1);
  await grid.node(grid.relay([1, CHROME]));
  await request;
  grid.session(CHROME);
  await settles(scaler, CHROME, 2);

  await distributor.kill("SIGKILL");
  await scaler.fails(CHROME, "UNAVAILABLE", /GraphQL error; is its Distributor or queue down/);
});
