// `explain --scaler`, which asks a running scaler.
import assert from "node:assert/strict";
import { sampleResponse } from "../../src/cli/demo/sample_grid.ts";
import { scalerWithClock } from "../support/clocked.ts";
import { linux, podsOf, scaledJob, summary, yaml } from "../support/explain.ts";
import { CHROME, fakeGrid, queueOf } from "../support/grid.ts";
import { freePort } from "../support/process.ts";
import { cli, runScaler } from "../support/scaler.ts";

const FIREFOX = { browserName: "firefox" };

const ask = (address, args = [], options) =>
  cli(["explain", "--scaler", address, "--grid-http-timeout=60s", ...args], options);

Deno.test("it shows a running scaler's numbers and findings, with no manifests and no query", async () => {
  using grid = await fakeGrid(sampleResponse([], [CHROME, FIREFOX]));
  await using scaler = await scalerWithClock(grid.url);
  const address = `http://${scaler.httpAddress}`;
  assert.match((await ask(address)).stdout, /^No trigger has polled/);
  await scaler.metric(CHROME, "chrome");
  const early = await ask(`${address}/`);
  assert.deepEqual([early.code, early.stdout.includes("is warming up")], [0, true]);

  for (scaler.clock.seconds of [40, 70, 100]) await scaler.metric(CHROME, "chrome");
  // The pool is late by now, so it is asked for one Node more.
  const { code, stdout } = await ask(`${address}/status.json`);
  assert.match(stdout, /0 Nodes, 2 queued.*^test\/chrome +1 +0 +1 +0 +2 +yes +1$.*1 request: firefox/ms);
  assert.deepEqual([code, grid.requests.length], [1, 4]);
});

Deno.test("given manifests, it names each trigger that is not polling, and knows a pool's minimum", async () => {
  using grid = await fakeGrid(sampleResponse(podsOf("chrome", 12, CHROME), []));
  await using scaler = await scalerWithClock(grid.url);
  await scaler.metric(FIREFOX, "stopped");
  for (scaler.clock.seconds = 0; scaler.clock.seconds < 1000; scaler.clock.seconds += 50) {
    await scaler.metric(CHROME, "chrome");
    await scaler.metric(linux("130.0"), "edited");
  }
  const address = `http://${scaler.httpAddress}`;
  assert.match((await ask(address)).stdout, /12 Nodes: in the pool test\/chrome/);

  const input = yaml([
    scaledJob("chrome", CHROME, { spec: { minReplicaCount: 12 } }),
    scaledJob("stopped", FIREFOX),
    scaledJob("edited", linux("131.0")),
    scaledJob("astray", { browserName: "safari", scalerAddress: "scaler.default:8080" }),
    scaledJob("chrome", CHROME, { about: { namespace: "other" } }),
    scaledJob("old", { browserName: "opera" }, { type: "selenium-grid" }),
  ]);
  const { code, stdout } = await ask(address, ["-f", "-", "--json"], { input });
  const { grids, findings } = JSON.parse(stdout);
  assert.deepEqual(
    summary(findings),
    ["stopped", "edited", "astray", "other/chrome", "old"].map((name) => `not-polling 1 ${name}`),
  );
  assert.match(findings[2].problem, /Its scalerAddress is "scaler.default:8080"/);
  assert.deepEqual([code, grids[0].findings], [1, []]);
});

Deno.test("a trigger that does not poll comes first, and its requests are not said to need another pool", async () => {
  using grid = await fakeGrid(sampleResponse([], [FIREFOX, { browserName: "safari" }]));
  await using scaler = await scalerWithClock(grid.url);
  for (scaler.clock.seconds of [0, 40, 70, 100]) await scaler.metric(CHROME, "chrome");
  const safari = scaledJob("safari", { browserName: "safari", nodeMaxSessions: "many" });
  const explain = async (...jobs) => {
    const input = yaml([scaledJob("chrome", CHROME), scaledJob("firefox", FIREFOX), ...jobs]);
    return (await ask(`http://${scaler.httpAddress}`, ["-f", "-"], { input })).stdout;
  };
  assert.deepEqual((await explain()).match(/^ {2}1 .*/gm), ["  1 trigger: firefox", "  1 request: safari"]);
  const both = await explain(safari);
  assert.deepEqual(both.match(/^ {2}1 .*/gm), ["  1 trigger: safari", "  1 trigger: firefox"]);
  assert.doesNotMatch(both, /No findings|add a pool/);
});

Deno.test("a value that only the cluster knows hides none of the running scaler's findings", async () => {
  using grid = await fakeGrid(sampleResponse([], [linux("99")]));
  await using scaler = await scalerWithClock(grid.url);
  for (scaler.clock.seconds of [0, 40, 70, 100]) await scaler.metric(linux("131.0"), "chrome");
  const input = yaml([scaledJob("chrome", { ...CHROME, browserVersionFromEnv: "VERSION" })]);
  const { stdout } = await ask(`http://${scaler.httpAddress}`, ["-f", "-", "--json"], { input });
  assert.deepEqual(summary(JSON.parse(stdout).grids[0].findings), ["unclaimed 1 test/chrome"]);
});

Deno.test("a wrong address, or an answer that is no status, is one line and exit code 2", async () => {
  await using scaler = await runScaler();
  using other = await fakeGrid(queueOf(0));
  const address = new URL(other.url).origin;
  const endless = (response) => {
    const write = () => response.write(" ".repeat(1 << 20), (error) => error || write());
    write();
  };
  const cases = [
    [`http://${scaler.address}`, "", /may be its gRPC port; .*--http-address/],
    [`http://admin:hunter2@127.0.0.1:${freePort()}`, "", /refused the connection; .* off unless it is set/],
    ["localhost:9090", "", /--scaler must be a URL like http:\/\/localhost:9090/],
    [address, queueOf(0), /something else than this version's status/],
    [address, "<html>", /something else than this version's status/],
    [address, (response) => response.writeHead(302, { location: "/" }).end(), /HTTP 302/],
    [address, endless, /limit of 64 MiB/],
    [
      address,
      '{"grids": [], "badTriggers": [], "findings": [{"type": "toString"}]}',
      /this version's status/,
    ],
    [address, () => {}, /did not answer within 300 ms/, "--grid-http-timeout=300ms"],
    [address, "", /only one of --url/, "--snapshot=-"],
  ];
  for (const [url, answer, message, ...args] of cases) {
    other.answer = answer;
    const { code, stdout, stderr } = await ask(url, args);
    assert.match(stderr, message);
    assert.deepEqual(
      [code, stdout, stderr.split("\n").length, stderr.includes("hunter2")],
      [2, "", 2, false],
    );
  }
});

Deno.test("whatever answers stays text, and never gets the Grid's credentials", async () => {
  const evil = "\x1b[2J\n%s";
  const words = { subject: evil, problem: evil, fix: evil, triggers: [evil], more: evil };
  const findings = [{ type: "unclaimed", effect: "blocks", count: 1, ...words }];
  const triggers = [{ name: evil, namespace: "", resource: "", metricName: "", polling: true, error: evil }];
  const grids = [{ grid: evil, warmingUp: false, triggers, findings }];
  using other = await fakeGrid(JSON.stringify({ grids, badTriggers: [], findings }));
  const env = { SE_GRID_URL: other.url, SE_USERNAME: "me", SE_PASSWORD: "pw" };
  const { code, stdout } = await ask(new URL(other.url).origin, [], { env });
  assert.ok(stdout.includes("Why: \\u001b[2J\\u000a%s\n") && !stdout.includes("\x1b"), stdout);
  assert.deepEqual([code, other.requests[0].headers.authorization], [1, undefined]);
});
