// Pools that reach one Grid at one URL, each with a token of its own.
import assert from "node:assert/strict";
import { scalerWithClock } from "../support/clocked.ts";
import { fakeGrid } from "../support/grid.ts";
import { responseOf, triggerOf } from "../support/pools.ts";
import { until } from "../support/process.ts";
import { runScaler } from "../support/scaler.ts";

const NAMES = Array.from({ length: 20 }, (_, i) => `pool-${i}`);
/** Each pool has one busy Node, so its number is one more than its requests. */
const snapshotOf = (waiting, nodeId = "node") =>
  responseOf(Object.fromEntries(NAMES.map((name) => [name, { busy: 1, waiting }])))
    .replace('"status"', `"id": "${nodeId}", "status"`);
const refuse = (response) => response.writeHead(401).end();
const isCheck = ({ body }) => body.includes("__typename");

/** A Grid behind a gateway, and a scaler that has seen that all tokens lead there. A token is its pool's name. */
async function unitedPools(stack) {
  const gateway = { snapshot: snapshotOf(1), rules: {} };
  const grid = stack.use(
    await fakeGrid((response, { headers }) => {
      const query = grid.requests.at(-1);
      const body = isCheck(query) ? '{"data": {"__typename": "GridQuery"}}' : gateway.snapshot;
      const rule = gateway.rules[headers.authorization.split(" ")[1]] ?? gateway.rules.all;
      if (rule) rule(response, body, query);
      else response.end(body);
    }),
  );
  const scaler = stack.use(
    await scalerWithClock(grid.url, { SE_GRID_SNAPSHOT_MAX_AGE: "25s", WARM_UP: "0" }),
  );
  const poll = (name) =>
    scaler.poll(triggerOf(name, { accessToken: name }), name).then(({ metric }) => metric, (e) => e.details);
  const round = (names = NAMES) => Promise.all(names.map(poll));
  function expire(waiting) {
    gateway.snapshot = snapshotOf(waiting);
    scaler.clock.seconds += 25;
    grid.requests.length = 0;
  }
  assert.deepEqual(await round(), NAMES.map(() => 2));
  return { gateway, grid, scaler, poll, round, expire };
}

Deno.test("a round of pools with a token each reads one snapshot, and has every other token checked", async () => {
  await using stack = new AsyncDisposableStack();
  const { grid, round, expire } = await unitedPools(stack);
  expire(2);
  assert.deepEqual(await round(), NAMES.map(() => 3));
  assert.equal(grid.requests.filter((each) => !isCheck(each)).length, 1);
  assert.deepEqual(
    grid.requests.map(({ headers }) => headers.authorization).sort(),
    NAMES.map((name) => `Bearer ${name}`).sort(),
  );
});

Deno.test("after a start, twenty tokens of one Grid read at most two snapshots, and a later token none", async () => {
  await using stack = new AsyncDisposableStack();
  const { grid, scaler } = await unitedPools(stack);
  const snapshots = () => grid.requests.filter(({ body }) => body.includes("sessionQueueRequests")).length;
  const atFirst = snapshots();
  assert.ok(atFirst === 1 || atFirst === 2, `${atFirst}`);
  assert.equal(await scaler.metric({ browserName: "safari", accessToken: "later" }, "later"), 0);
  assert.equal(snapshots(), atFirst);
});

Deno.test("a new token that is refused has no number from a known Grid", async () => {
  await using stack = new AsyncDisposableStack();
  const { gateway, scaler } = await unitedPools(stack);
  gateway.rules.guess = refuse;
  await scaler.fails(triggerOf(NAMES[0], { accessToken: "guess" }), "UNAVAILABLE", /HTTP 401/);
});

const BAD_TOKENS = {
  "is refused": [refuse, /HTTP 401/],
  "gets a login page": [(response) => response.end("<html>Sign in</html>"), /not JSON/],
  "gets a GraphQL error": [
    (response) => response.end('{"errors": [{"message": "no"}], "data": null}'),
    /no$/,
  ],
};
for (const [what, [rule, message]] of Object.entries(BAD_TOKENS)) {
  Deno.test(`a token that ${what} has no number from another's snapshot, and fails no other pool`, async () => {
    await using stack = new AsyncDisposableStack();
    const { gateway, scaler, grid, poll, round, expire } = await unitedPools(stack);
    const [bad, ...good] = NAMES;
    expire(2);
    assert.deepEqual(await round(good), good.map(() => 3));
    gateway.rules[bad] = rule;
    assert.match(await poll(bad), message);

    // This time the others are waiting for its query when that fails.
    expire(3);
    let fail;
    gateway.rules[bad] = (response) => fail = () => rule(response);
    const first = poll(bad);
    await until("its query", () => fail);
    const others = round(good);
    await until("the others' checks", () => grid.requests.length === NAMES.length);
    fail();
    assert.match(await first, message);
    assert.deepEqual(await others, good.map(() => 4));
    assert.equal(grid.requests.filter((each) => !isCheck(each)).length, 2);

    delete gateway.rules[bad];
    assert.equal(await poll(bad), 4);
    assert.equal(scaler.logs("Grid has recovered").length, 1);
  });
}

Deno.test("a Grid that cannot give a snapshot fails every token with its own words, and all recover", async () => {
  await using stack = new AsyncDisposableStack();
  const { gateway, grid, round, expire } = await unitedPools(stack);
  expire(2);
  gateway.snapshot = '{"errors": [{"message": "queue down"}], "data": null}';
  for (const answer of await round()) assert.match(answer, /queue down$/);
  expire(2);
  assert.deepEqual(await round(), NAMES.map(() => 3));
  assert.equal(grid.requests.filter((each) => !isCheck(each)).length, 1);
});

Deno.test("pools still get their numbers from a gateway that allows only the snapshot's query", async () => {
  await using stack = new AsyncDisposableStack();
  const { gateway, round, expire } = await unitedPools(stack);
  expire(2);
  gateway.rules.all = (response, body, query) => isCheck(query) ? refuse(response) : response.end(body);
  assert.deepEqual(await round(), NAMES.map(() => 3));
});

Deno.test("a token that leads to another Grid at the same URL gets that Grid's number", async () => {
  await using stack = new AsyncDisposableStack();
  const { gateway, scaler, round, expire } = await unitedPools(stack);
  gateway.rules.tenant = (response) => response.end(snapshotOf(7, "another"));
  for (const waiting of [2, 3]) {
    expire(waiting);
    assert.deepEqual(await round(), NAMES.map(() => waiting + 1));
    // It has seven requests there, and no Node of its own.
    assert.equal(await scaler.metric(triggerOf(NAMES[0], { accessToken: "tenant" }), "guest"), 7);
  }
});

Deno.test("a URL gets eight queries at once, and another URL on its host does not wait for those", async () => {
  const held = [];
  using grid = await fakeGrid((response, { url }) =>
    url.endsWith("?other") ? response.end(snapshotOf(4)) : held.push(response)
  );
  await using scaler = await runScaler({ SE_GRID_URL: grid.url });
  const answers = Promise.all(
    NAMES.map((name) => scaler.metric(triggerOf(name, { accessToken: name }), name)),
  );
  await until("eight queries", () => held.length >= 8);
  assert.equal(await scaler.metric(triggerOf(NAMES[0], { url: `${grid.url}?other` }), NAMES[0]), 5);
  assert.equal(held.length, 8);
  grid.answer = snapshotOf(1);
  for (const response of held) response.end(grid.answer);
  assert.deepEqual(await answers, NAMES.map(() => 2));
});

Deno.test("a hung Grid also fails the queries that wait for a connection, and keeps none open", async () => {
  using grid = await fakeGrid(() => {});
  await using scaler = await runScaler({ SE_GRID_URL: grid.url, SE_GRID_HTTP_TIMEOUT: "3s" });
  await Promise.all(
    NAMES.map((name) =>
      scaler.fails(triggerOf(name, { accessToken: name }), "UNAVAILABLE", /did not answer/)
    ),
  );
  await until("the connections to close", () => grid.sockets.size === 0, 20_000);
  grid.answer = snapshotOf(1);
  assert.equal(
    await until("an answer", () => scaler.metric(triggerOf(NAMES[0]), NAMES[0]).catch(() => {})),
    2,
  );
});
