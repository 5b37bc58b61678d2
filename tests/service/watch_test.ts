// A running scaler's findings: when they begin and end, and what the log says.
import assert from "node:assert/strict";
import { sampleResponse } from "../../src/cli/demo/sample_grid.ts";
import { scalerWithClock } from "../support/clocked.ts";
import { linux, podsOf, summary } from "../support/explain.ts";
import { CHROME, fakeGrid, queueOf } from "../support/grid.ts";

const FIREFOX = { browserName: "firefox" };
const UNCLAIMED = "no trigger claims these requests";

/** `pass(seconds, pools)` moves the clock on, and polls these triggers every ten seconds. */
async function watched(response, env) {
  const grid = await fakeGrid(response);
  const scaler = await scalerWithClock(grid.url, env);
  async function findings() {
    const status = await (await scaler.get("/status.json")).json();
    return [...status.findings, ...status.grids.flatMap(({ findings }) => findings)];
  }
  return {
    ...scaler,
    grid,
    findings,
    async pass(seconds, pools = { chrome: CHROME }, each = () => {}) {
      for (let i = 0; i < seconds / 10; i++) {
        scaler.clock.seconds += 10;
        each(i);
        await Promise.allSettled(
          Object.entries(pools).map(([name, metadata]) => scaler.metric(metadata, name)),
        );
        await findings();
      }
      return summary(await findings());
    },
    [Symbol.asyncDispose]: () => scaler[Symbol.asyncDispose]().finally(() => grid[Symbol.dispose]()),
  };
}

Deno.test("a finding waits out the warm-up and a blip, and is logged once, and once when it clears", async () => {
  await using scaler = await watched(queueOf(2, { ...FIREFOX, "se:name": "a" }));
  assert.deepEqual(await scaler.pass(60), []);
  assert.deepEqual(await scaler.pass(200), ["unclaimed 2 "]);
  assert.partialDeepStrictEqual(scaler.logs(UNCLAIMED), [{
    grid: scaler.grid.url,
    requests: "firefox",
    count: 2,
    problem: "No trigger names this browser.",
  }]);
  assert.match(
    scaler.logs(UNCLAIMED)[0].fix,
    /^If a pool is meant for them.*scalerAddress.* add a pool/,
  );

  // One plan that misses the requests does not start the wait afresh.
  const { answer } = scaler.grid;
  await scaler.pass(20, undefined, (i) => scaler.grid.answer = i === 0 ? queueOf(0) : answer);
  assert.deepEqual(
    [summary(await scaler.findings()), scaler.logs("finding has cleared")],
    [["unclaimed 2 "], []],
  );

  const both = { chrome: CHROME, firefox: FIREFOX };
  assert.deepEqual(await scaler.pass(10, both), []);
  await scaler.pass(30, both);
  assert.deepEqual([UNCLAIMED, "finding has cleared"].map((message) => scaler.logs(message).length), [1, 1]);
});

Deno.test("the log has a finding though nobody asks for it, and no query is added", async () => {
  await using scaler = await watched(queueOf(1, FIREFOX), { WARM_UP: "0" });
  let polls = 0;
  for (; scaler.logs(UNCLAIMED).length === 0 && polls < 100; polls++) {
    scaler.clock.seconds += 10;
    await scaler.metric(CHROME);
  }
  assert.deepEqual([scaler.logs(UNCLAIMED).length, scaler.grid.requests.length], [1, polls]);
});

Deno.test("what KEDA's number starts Nodes for in vain is will-not-run, and is not counted as unclaimed", async () => {
  await using scaler = await watched(sampleResponse([], [linux("13"), linux("13"), FIREFOX]), {
    COUNTING: "keda",
  });
  const pools = { chrome: { ...linux("131.0"), spareNodes: "2" } };
  assert.deepEqual(await scaler.pass(300, pools), [
    "unclaimed 1 ",
    "will-not-run 2 test/chrome",
    "ignored-key 1 test/chrome",
  ]);
  assert.deepEqual(await scaler.series("unclaimed_requests"), [
    `unclaimed_requests{grid="${scaler.grid.url}"} 1`,
  ]);
});

Deno.test("a failing Grid and a bad trigger are findings, and an old plan gives none", async () => {
  await using scaler = await watched(queueOf(1, FIREFOX));
  const pools = { chrome: CHROME, edge: { browserName: "MicrosoftEdge" }, bad: { spareNodes: "lots" } };
  assert.deepEqual(await scaler.pass(100, pools), ["bad-trigger 1 test/bad", "unclaimed 1 "]);
  assert.equal((await scaler.findings())[1].fix, "First mend test/bad, which may be meant for them.");
  scaler.grid.answer = (response) => response.writeHead(404).end();
  assert.deepEqual(await scaler.pass(10, pools), [
    "bad-trigger 1 test/bad",
    "grid-failing 2 test/chrome,test/edge",
  ]);
  assert.deepEqual(await scaler.pass(120, { chrome: CHROME, edge: pools.edge }), [
    "grid-failing 2 test/chrome,test/edge",
  ]);
  assert.match((await scaler.findings())[0].problem, /the URL must end in \/graphql/);
});

Deno.test("a late pool is named at once and truly timed, whatever else fails or is asked for", async () => {
  const busy = podsOf("chrome", 1, linux("131.0"), { busy: 1 });
  const response = sampleResponse(busy, [...Array(20).fill(CHROME), linux("99")]);
  await using scaler = await watched(response, { WARM_UP: "0" });
  const late = async () => (await scaler.findings()).find(({ type }) => type === "no-new-nodes");
  await scaler.pass(60);
  assert.equal(await late(), undefined);
  await scaler.pass(10);
  assert.match((await late()).problem, /none has come for 60 s/);
  assert.match((await late()).fix, /kubectl -n test get .*pods.* explain /);

  for (const [outage, time] of [[10, "80 s"], [150, "4 min"]]) {
    scaler.grid.answer = (response) => response.writeHead(503).end();
    await scaler.pass(outage);
    scaler.grid.answer = response;
    await scaler.pass(10);
    assert.match((await late()).problem, RegExp(`none has come for ${time}`));
  }
  assert.deepEqual(summary(await scaler.findings()), [
    "will-not-run 1 test/chrome",
    "no-new-nodes 20 test/chrome",
  ]);
  const logged = ["these requests wait, and no Node comes", "finding has cleared"].map(scaler.logs);
  assert.deepEqual(logged.map(({ length }) => length), [1, 0]);
});

Deno.test("requests for a busy static Node are a note, and neither unclaimed nor a finding", async () => {
  await using scaler = await watched(sampleResponse([{ stereotype: FIREFOX, busy: 1 }], [FIREFOX, FIREFOX]));
  assert.deepEqual(await scaler.pass(200), []);
  const { grids: [{ unclaimed, notes }] } = await (await scaler.get("/status.json")).json();
  assert.deepEqual(
    [unclaimed, notes],
    [0, [{
      text: "Only busy static Nodes can run 2 requests.",
      triggers: [],
    }]],
  );
});

Deno.test("a Grid that is reached by two sets of credentials has each finding once", async () => {
  const response = sampleResponse(
    [{ stereotype: { browserName: "static" } }],
    [CHROME, FIREFOX, {
      browserName: "safari",
    }],
  );
  // The scaler knows the Grid for the same by a Node's id.
  await using scaler = await watched(response.replace('"status"', '"id": "node", "status"'));
  const pools = { chrome: CHROME, firefox: { ...FIREFOX, username: "other", password: "secret" } };
  const found = async (...args) => (await scaler.pass(...args)).sort();
  assert.deepEqual(await found(120, pools), [
    "no-new-nodes 1 test/chrome",
    "no-new-nodes 1 test/firefox",
    "unclaimed 1 ",
  ]);
  assert.equal(scaler.logs(UNCLAIMED).length, 1);
  assert.deepEqual(await found(150), [
    "no-new-nodes 1 test/chrome",
    "not-polling 1 test/firefox",
    "unclaimed 1 ",
  ]);
});

Deno.test("a silent trigger is a finding only while requests wait that it would take", async () => {
  await using scaler = await watched(queueOf(0));
  await scaler.pass(60, { chrome: CHROME, firefox: FIREFOX });
  assert.deepEqual(await scaler.pass(300), []);
  scaler.grid.answer = sampleResponse([], [FIREFOX, CHROME]);
  assert.deepEqual(await scaler.pass(60), ["not-polling 1 test/firefox"]);
  // With no poll at all, the last answers are all that is known.
  assert.deepEqual(await scaler.pass(200, {}), ["not-polling 1 test/chrome"]);
});

Deno.test("requests beside a free slot are a finding though most plans miss them, if it is the same Node", async () => {
  const pods = podsOf("chrome", 100, CHROME);
  await using scaler = await watched(queueOf(0));
  const show = (pod, queue) => scaler.grid.answer = sampleResponse([pod], queue);
  assert.deepEqual(await scaler.pass(400, undefined, (i) => show(pods[i], [CHROME])), []);
  assert.deepEqual(await scaler.pass(400, undefined, (i) => show(pods[99], i % 4 ? [] : [CHROME])), [
    "unused-slots 1 test/chrome",
  ]);
  assert.deepEqual(await scaler.pass(130, undefined, () => show(pods[99], [])), []);
  assert.equal(scaler.logs("these requests wait beside free slots that should run them").length, 1);
});

Deno.test("idle Nodes that are meant to be there are no finding; a pile of Jobs, and Nodes stuck draining, are", async () => {
  const nodes = (name, count, more) => podsOf(name, count, { browserName: name }, more);
  const pools = Object.fromEntries(
    ["pile", "minimum", "replicas", "static", "spares", "stuck", "churn"].map((
      name,
    ) => [name, { browserName: name }]),
  );
  pools.spares.spareNodes = "20";
  await using scaler = await watched(queueOf(0));
  const churn = nodes("churn", 100, { status: "DRAINING" });
  const show = (i) =>
    scaler.grid.answer = sampleResponse(
      [
        ...nodes("pile", 56),
        ...nodes("minimum", 8),
        ...nodes("replicas", 30, { replicas: true }),
        ...Array(30).fill({ stereotype: { browserName: "static" } }),
        ...nodes("spares", 21).with(0, nodes("spares", 1, { busy: 1 })[0]),
        ...nodes("stuck", 2, { status: "DRAINING" }),
        churn[i],
      ],
      [],
    );
  assert.deepEqual(await scaler.pass(1000, pools, show), [
    "idle-nodes 56 test/pile",
    "draining-nodes 2 test/stuck",
  ]);
  assert.ok((await scaler.findings()).every(({ effect }) => effect === "wastes"));
});

Deno.test("thousands of kinds of unclaimed request make a few findings, which count them all", async () => {
  await using scaler = await watched(
    sampleResponse([], Array.from({ length: 3000 }, (_, i) => linux(`${i + 200}`))),
  );
  await scaler.pass(100, { chrome: linux("131.0") });
  const counts = (await scaler.findings()).map(({ count }) => count);
  assert.deepEqual(counts, [2990, ...Array(10).fill(1)]);
});

Deno.test("requests of several teams with no pool: values are counted, and shown only for the usage tag", async () => {
  const team = (name) => ({ ...CHROME, "acme:team": name });
  const queue = ["search", "search", ...Array.from({ length: 19 }, (_, i) => `hunter${i}`)].map(team);
  const pools = { payments: { ...CHROME, capabilities: '{"acme:team": "payments"}' } };
  await using scaler = await watched(sampleResponse([], queue));
  assert.deepEqual(await scaler.pass(100, pools), ["unclaimed 21 test/payments"]);
  const [{ subject, fix, stray }] = await scaler.findings();
  assert.deepEqual([subject, stray], ["chrome, acme:team (20 different values, hidden)", true]);
  assert.match(fix, /curl .*sessionQueueRequests/);
  assert.doesNotMatch(JSON.stringify([await scaler.findings(), scaler.logs()]), /hunter|search/);

  await using tagged = await watched(sampleResponse([], queue), { USAGE_TAG: "acme:team" });
  await tagged.pass(100, pools);
  const [shown] = await tagged.findings();
  assert.equal(shown.subject, 'chrome, acme:team "search", "hunter0", "hunter1" and 17 more');
  assert.doesNotMatch(shown.fix, /curl/);
});

Deno.test("two broken pools: each request is counted once, both stay named, and the time is true", async () => {
  await using scaler = await watched(queueOf(4));
  const pools = { first: { ...CHROME, priority: "1" }, second: CHROME };
  await scaler.pass(30, pools);
  await scaler.pass(210, pools);
  const { grids: [{ findings, notes }] } = await (await scaler.get("/status.json")).json();
  assert.deepEqual(summary(findings), ["no-new-nodes 4 test/first"]);
  assert.match(findings[0].problem, /none has come for 3 min/);
  assert.match(notes.at(-1).text, /^test\/second has been late for 2 min. No Node has come since.$/);
});
