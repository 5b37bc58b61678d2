import assert from "node:assert/strict";
import { JsonScanner } from "../../src/snapshot/json_scanner.ts";
import { SnapshotBuilder } from "../../src/snapshot/builder.ts";
import { SnapshotReader } from "../../src/snapshot/reader.ts";
import { hash } from "../../src/counting/match/values.ts";
import { gridJson, sampleResponse } from "../../src/cli/demo/sample_grid.ts";
import { ScalerError } from "../../src/base/errors.ts";
import { count, dataFile, fc, planOf, rawQueue, readSnapshot } from "../support/data.ts";

const KEYS = ["my:key"];
const CHROME = { browserName: "chrome" };
const sizes = fc.array(fc.oneof(fc.integer({ min: 1, max: 7 }), fc.integer({ min: 1, max: 500 })), {
  minLength: 1,
});
const json = fc.jsonValue({ stringUnit: "binary", maxDepth: 3 });
const capabilities = fc.dictionary(
  fc.oneof(
    fc.constantFrom("browserName", "browserVersion", "se:name", "my:key"),
    fc.string({ unit: "grapheme" }),
  ),
  json,
);

/** The same snapshot by way of `JSON.parse` of the whole body. */
function parsedWhole(body) {
  const { nodesInfo, sessionsInfo } = JSON.parse(body).data;
  const builder = new SnapshotBuilder(KEYS);
  for (const node of nodesInfo.nodes) {
    for (const { slots, stereotype } of JSON.parse(node.stereotypes)) {
      builder.slots(stereotype).total += slots;
    }
    for (const { slot } of node.sessions ?? []) builder.slots(JSON.parse(slot.stereotype)).busy++;
    builder.addNode({ ...node, sessionIds: node.sessions?.flatMap(({ id }) => id ?? []) });
  }
  builder.endNodes();
  for (const request of sessionsInfo.sessionQueueRequests) builder.addRequest(JSON.parse(request));
  return builder.build();
}

/** Text with a few characters changed, dropped or added. */
const damaged = (texts) =>
  fc.tuple(
    texts,
    fc.array(fc.tuple(fc.nat(), fc.nat(2), fc.constantFrom(...'{}[]",:\\0-.eu \n', "", "null")), {
      maxLength: 2,
    }),
  )
    .map(([text, edits]) =>
      edits.reduce(
        (text, [at, cut, put]) =>
          text.slice(0, at % (text.length + 1)) + put + text.slice(at % (text.length + 1) + cut),
        text,
      )
    );

const succeeds = (action) => Promise.try(action).then(() => true, () => false);

Deno.test("any split of the bytes gives the snapshot that JSON.parse of the whole gives", async () => {
  const node = fc.record({ stereotype: capabilities, slots: fc.nat(3), busy: fc.nat(3) });
  await fc.assert(
    fc.property(
      fc.array(node, { maxLength: 3 }),
      fc.array(capabilities, { maxLength: 5 }),
      sizes,
      (nodes, queue, sizes) => {
        const body = sampleResponse(nodes, queue);
        assert.deepEqual(readSnapshot(body, sizes, KEYS), parsedWhole(body));
      },
    ),
  );
});

Deno.test("real responses read the same one byte at a time", () => {
  for (
    const { file } of JSON.parse(dataFile("captures/index.json")).filter(({ file }) =>
      !file.startsWith("error")
    )
  ) {
    const body = dataFile(`captures/${file}`);
    assert.deepEqual(readSnapshot(body, [1], KEYS), parsedWhole(body), file);
  }
});

Deno.test("the scanner accepts exactly what JSON.parse accepts", async () => {
  const ignore = { open() {}, close() {}, key() {}, text() {}, literal() {} };
  await fc.assert(
    fc.asyncProperty(damaged(json.map(gridJson)), fc.integer({ min: 1, max: 9 }), async (text, size) => {
      const scanned = await succeeds(() => {
        const scanner = new JsonScanner(ignore, 100);
        for (let at = 0; at < text.length; at += size) scanner.push(text.slice(at, at + size));
        scanner.end();
      });
      assert.equal(scanned, await succeeds(() => JSON.parse(text)));
    }),
    { numRuns: 5000 },
  );
});

Deno.test("a damaged response is a clear error, or reads as JSON.parse reads it", async () => {
  const body = sampleResponse([{ stereotype: CHROME, slots: 2, busy: 1 }], []);
  await fc.assert(
    fc.property(damaged(fc.constant(body)), sizes, (text, sizes) => {
      let snapshot;
      try {
        snapshot = readSnapshot(text, sizes, KEYS);
      } catch (error) {
        return assert.ok(error instanceof ScalerError, error);
      }
      assert.deepEqual(snapshot, parsedWhole(text));
    }),
    { numRuns: 3000 },
  );
});

Deno.test("a response cut off anywhere is an error", () => {
  const body = dataFile("captures/hub-mixed-node.json").trim();
  for (let length = 0; length < body.length; length++) {
    assert.throws(() => readSnapshot(body.slice(0, length)), /truncated/);
  }
});

Deno.test("huge requests and stereotypes read as they would without their bulk", async () => {
  const bulk = fc.constantFrom("QUJD/+".repeat(15_000), Array(9000).fill("--flag"), {
    a: [{ b: "é".repeat(70_000) }],
  });
  const chunks = fc.array(fc.integer({ min: 500, max: 70_000 }), { minLength: 1 });
  await fc.assert(
    fc.property(capabilities, capabilities, bulk, chunks, (before, after, bulk, sizes) => {
      const body = (bulk) => {
        const whole = { ...before, "moz:firefoxOptions": bulk, ...after };
        return sampleResponse([{ stereotype: whole, slots: 2, busy: 1 }], [whole, CHROME]);
      };
      assert.deepEqual(readSnapshot(body(bulk), sizes, KEYS), parsedWhole(body("")));
    }),
    { numRuns: 100 },
  );
});

Deno.test("a value too long for a trigger equals nothing, and leaves its neighbours alone", () => {
  const body = sampleResponse(
    [],
    [{
      "my:big": { a: ["x".repeat(100_000)], b: 1 },
      ...CHROME,
      "my:team": "a",
    }],
  );
  assert.equal(count(body, { ...CHROME, capabilities: '{"my:team":"a"}' }).claimed, 1);
  assert.equal(count(body, { ...CHROME, capabilities: '{"my:big":{"b":1}}' }).claimed, 0);
  assert.equal(count(body, { ...CHROME, capabilities: '{"my:big":{"a":[]}}' }).claimed, 0);
});

Deno.test("requests are one kind unless they differ in a key that a trigger or a stereotype has", () => {
  const queue = Array.from(
    { length: 60 },
    (_, i) => ({ ...CHROME, "se:name": i, "my:run": i, "my:team": i % 3, "my:zone": i % 2 }),
  );
  const kinds = (stereotype, keys) =>
    readSnapshot(sampleResponse([{ stereotype }], queue), undefined, keys).requests.length;
  assert.deepEqual(
    [kinds(CHROME, []), kinds(CHROME, ["my:team"]), kinds({ "my:zone": 0 }, ["my:team"])],
    [1, 3, 6],
  );
});

Deno.test("a saved response counts the same with its queue before its Nodes", () => {
  const body = sampleResponse(
    [{ stereotype: { ...CHROME, "my:team": "a" } }],
    [{
      ...CHROME,
      "my:team": "b",
    }],
  );
  const { nodesInfo, sessionsInfo } = JSON.parse(body).data;
  for (const text of [body, JSON.stringify({ data: { sessionsInfo, nodesInfo } })]) {
    assert.deepEqual(planOf(text, [CHROME]).placed, []);
  }
});

Deno.test("thousands of unlike requests are counted exactly, by any key", () => {
  const long = (i) => `${"é".repeat(22)}😀${"x".repeat(50)}${i}`;
  const request = (i) => ({
    ...CHROME,
    browserVersion: i % 2 ? "" : `${i}`,
    "my:run": long(i),
    "my:team": i % 3,
  });
  const body = sampleResponse([], Array.from({ length: 3000 }, (_, i) => request(i)));
  const claimed = (keys, capabilities = {}) =>
    count(body, { ...CHROME, ...keys, capabilities: JSON.stringify(capabilities) }).claimed;
  assert.equal(claimed({}), 1500);
  assert.equal(claimed({}, { "my:team": 0 }), 500);
  assert.equal(claimed({ counting: "fleet", browserVersion: "1" }, { "my:team": 0 }), 500);
  assert.equal(claimed({}, { "my:run": long(2001) }), 1);
  assert.equal(claimed({ browserVersion: "2998" }, { "my:run": long(2998) }), 1);
});

Deno.test("odd requests never spoil the count of the others", () => {
  const nested = (depth) => `{"browserName":"chrome","my:deep":${"[".repeat(depth)}${"]".repeat(depth)}}`;
  const manyKeys = JSON.stringify(
    Object.fromEntries(Array.from({ length: 50_000 }, (_, i) => [`my:${i}`, i])),
  );
  const counted = [JSON.stringify(CHROME), nested(20_000), nested(90_000)];
  const skipped = [
    "",
    "{",
    "[]",
    "null",
    "7",
    null,
    7,
    {},
    [[]],
    nested(200_000),
    manyKeys,
    `{"se:a":"${"x".repeat(99_999)}",}`,
  ];
  const body = rawQueue([...skipped, ...counted]);
  assert.equal(readSnapshot(body).skipped, skipped.length);
  assert.equal(count(body, CHROME).claimed, counted.length);
});

Deno.test("anything but a whole snapshot is an error", () => {
  const [node] = JSON.parse(sampleResponse([{ stereotype: CHROME, busy: 1 }], [])).data.nodesInfo.nodes;
  const withNode = (changes) => rawQueue([], [{ ...node, ...changes }]);
  const whole = rawQueue([]).slice(1, -1);
  const doubtful = [
    ["[]", /lacks/],
    ['{"data":{"nodesInfo":{"nodes":[]},"sessionsInfo":null}}', /lacks/],
    [rawQueue(null), /lacks/],
    [rawQueue([], {}), /lacks/],
    [`{${whole},${whole}}`, /lacks/],
    [`{${whole}} {}`, /not JSON/],
    [`{${whole},"errors":[{"message":"late"}]}`, /late/],
    [`{${whole},"errors":[{}]}`, { reason: "graphql" }],
    [`{${whole},"errors":"text"}`, { reason: "graphql" }],
    [rawQueue([], [null]), /"status"/],
    [withNode({ maxSession: "1" }), /"maxSession"/],
    [withNode({ sessionCount: -1 }), /"sessionCount"/],
    [withNode({ stereotypes: "[{}]" }), /"stereotypes"/],
    [withNode({ stereotypes: [] }), /"stereotypes"/],
    [withNode({ sessions: null }), /"sessions"/],
    [withNode({ sessions: [{}] }), /"sessions"/],
    [withNode({ sessions: [{ slot: null }] }), /"sessions"/],
    [withNode({ sessions: [{ id: "a", slot: null }] }), /"sessions"/],
    [withNode({ sessions: [{ slot: { stereotype: "{" } }] }), /"sessions"/],
  ];
  for (const [body, error] of doubtful) assert.throws(() => readSnapshot(body), error, body);
  assert.equal(readSnapshot(`{"errors":[],"extensions":{"nodes":[1]},${whole}}`).nodes.length, 0);
});

Deno.test("sessions that have only ids count as busy, unless their Node has several stereotypes", () => {
  const nodeWith = (...names) => ({
    status: "UP",
    sessionCount: 2,
    maxSession: 4,
    stereotypes: gridJson(names.map((browserName) => ({ slots: 4, stereotype: { browserName } }))),
    sessions: [{ id: "a" }, { id: "reserved" }],
  });
  const [node] = readSnapshot(rawQueue([], [nodeWith("chrome")])).nodes;
  assert.deepEqual([node.slots[0].busy, node.sessions], [2, [hash("a")]]);
  assert.throws(() => readSnapshot(rawQueue([], [nodeWith("chrome", "firefox")])), /"sessions"/);
});

Deno.test("of a session's capabilities only the usage tag is kept, as short and printable text", () => {
  const cases = [
    [{ "se:team": " web\n" }, "web"],
    [{ "se:team": 7 }, "7"],
    [{ "se:team": "a\u001b[0m" }, "a\\u001b[0m"],
    [{ "se:team": "x".repeat(500) }, `${"x".repeat(64)}…`],
    [{ "moz:firefoxOptions": { profile: "A".repeat(200_000) }, "se:team": "large" }, "large"],
    [{ "se:team": " " }],
    [{ "se:team": { password: "hunter2" } }],
    [{ "se:name": "login" }],
    ["not an object"],
  ];
  const sessions = cases.map(([capabilities], i) => ({ capabilities: gridJson(capabilities), id: `${i}` }));
  const node = { status: "UP", sessionCount: 9, maxSession: 9, stereotypes: "[]", sessions };
  const tagsOf = (usageTag) => {
    const reader = new SnapshotReader([], usageTag);
    reader.push(new TextEncoder().encode(rawQueue([], [node])));
    return reader.end().tags;
  };
  assert.deepEqual(sessions.map(({ id }) => tagsOf("se:team").get(hash(id))), cases.map(([, tag]) => tag));
  assert.equal(tagsOf(undefined).size, 0);
});
