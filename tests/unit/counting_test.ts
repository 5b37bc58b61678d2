import assert from "node:assert/strict";
import { capabilitiesOf } from "../../src/counting/match/capabilities.ts";
import { gridMatches } from "../../src/counting/match/grid_matcher.ts";
import { gridPlatform, platformGroup } from "../../src/counting/match/platforms.ts";
import { sampleResponse } from "../../src/cli/demo/sample_grid.ts";
import { count, dataFile, fc, jsonLines } from "../support/data.ts";

const POOL = { browserName: "chrome", browserVersion: "131.0", platformName: "linux" };

const capabilities = fc.oneof(
  fc.constant(POOL),
  fc.record(
    {
      browserName: fc.constantFrom("chrome", "Chrome", "firefox"),
      browserVersion: fc.constantFrom("", "131", "131.0", "13", "130.0", 131),
      platformName: fc.constantFrom("linux", "Linux", "any", "Windows 11"),
      "se:downloadsEnabled": fc.boolean(),
      "se:name": fc.string(),
    },
    { requiredKeys: ["browserName"] },
  ),
);
const node = fc.record({
  stereotype: capabilities,
  slots: fc.integer({ min: 1, max: 4 }),
  busy: fc.nat(4),
  status: fc.constantFrom("UP", "UP", "DRAINING", "DOWN"),
}).map((node) => ({ ...node, busy: Math.min(node.busy, node.slots) }));
const nodes = fc.array(node, { maxLength: 6 });
const queue = fc.array(capabilities, { maxLength: 30, size: "max" });
const trigger = fc.record({
  nodeMaxSessions: fc.constantFrom("1", "2", "5"),
}).map((keys) => ({ ...POOL, ...keys }));

const demand = (nodes, queue, trigger) => count(sampleResponse(nodes, queue), trigger);
const shuffled = (lists) =>
  lists.chain((list) => fc.tuple(fc.constant(list), fc.shuffledSubarray(list, { minLength: list.length })));

Deno.test("order does not matter to KEDA's number", async () => {
  await fc.assert(fc.property(shuffled(nodes), shuffled(queue), trigger, (nodes, queue, trigger) => {
    assert.deepEqual(demand(nodes[0], queue[0], trigger), demand(nodes[1], queue[1], trigger));
  }));
});

Deno.test("one more matching request is claimed, and never lowers the metric", async () => {
  await fc.assert(fc.property(nodes, queue, trigger, (nodes, queue, trigger) => {
    const [before, after] = [demand(nodes, queue, trigger), demand(nodes, [...queue, POOL], trigger)];
    assert.equal(after.claimed, before.claimed + 1);
    assert.ok(after.metric === before.metric || after.metric === before.metric + 1);
  }));
});

Deno.test("the new Nodes suffice, and one fewer would not", async () => {
  await fc.assert(fc.property(nodes, queue, trigger, (nodes, queue, trigger) => {
    const { newNodes } = demand(nodes, queue, trigger);
    const fresh = { stereotype: POOL, slots: Number(trigger.nodeMaxSessions) };
    const lacking = (added) => demand([...nodes, ...Array(added).fill(fresh)], queue, trigger).newNodes;
    assert.equal(lacking(newNodes), 0);
    if (newNodes > 0) assert.equal(lacking(newNodes - 1), 1);
  }));
});

Deno.test("no JSON value in a capability throws, or disturbs the other requests", async () => {
  const keys = [
    "browserName",
    "browserVersion",
    "platformName",
    "se:downloadsEnabled",
    "a:b",
    "appium:app",
    "__proto__",
  ];
  const odd = fc.dictionary(
    fc.oneof(fc.constantFrom(...keys), fc.string()),
    fc.jsonValue({ stringUnit: "binary" }),
  );
  await fc.assert(fc.property(odd, trigger, (odd, trigger) => {
    for (const counting of ["keda", "fleet"]) {
      const { claimed } = demand([{ stereotype: odd, busy: 1 }], [POOL, odd, POOL], { ...trigger, counting });
      assert.ok(claimed === 2 || claimed === 3);
    }
  }));
});

Deno.test("a required capability matches an equal value of any size, and no other", async () => {
  const value = fc.oneof(fc.jsonValue(), fc.string({ minLength: 50, maxLength: 300 }));
  await fc.assert(fc.property(value, value, (wanted, other) => {
    const trigger = { ...POOL, capabilities: JSON.stringify({ "my:cfg": { a: wanted, b: 1 } }) };
    const requests = [{ b: 1, a: wanted }, { a: wanted }, { a: [wanted, other], b: 1 }];
    assert.equal(demand([], requests.map((value) => ({ ...POOL, "my:cfg": value })), trigger).claimed, 1);
  }));
});

Deno.test("the Grid's matcher agrees with every recorded verdict", () => {
  const cases = jsonLines(dataFile("matcher-cases.jsonl"));
  const verdicts = cases.map(({ stereotype, request }) => ({
    stereotype,
    request,
    matches: gridMatches(capabilitiesOf(stereotype), capabilitiesOf(request)),
  }));
  assert.deepEqual(verdicts, cases);
});

Deno.test("every spelling in the Grid's platform table is its platform, in its family", () => {
  for (const { wire, aliases, family } of JSON.parse(dataFile("platforms.json"))) {
    for (const alias of aliases.filter((alias) => alias !== "windows")) {
      assert.deepEqual(gridPlatform(alias), gridPlatform(wire), alias);
    }
    assert.equal(gridPlatform(wire).family ?? "", family === "ANY" ? "" : family.toLowerCase(), wire);
  }
});

Deno.test("platform groups are KEDA's", () => {
  const groups = [
    ["", "ANY"],
    ["windows"],
    ["Windows XP", "winnt", "Windows Server 2012", "win8.1", "Windows 11"],
    ["mac", "darwin", "macOS", "OS X"],
    ["os x 10.6", "macOS 15.0", "Big Sur"],
    ["Linux", "bsd", "solaris"],
    ["UNIX"],
    ["android", "dalvik"],
    ["iOS"],
    ["plan9", "Plan9"],
  ].map((spellings) => new Set(spellings.map(platformGroup)));
  assert.deepEqual(groups.map(({ size }) => size), Array(10).fill(1));
  assert.equal(groups.reduce((all, group) => all.union(group)).size, 10);
});
