import assert from "node:assert/strict";
import { dataFile, jsonLines } from "../support/data.ts";
import { fakeGrid } from "../support/grid.ts";
import { runScaler } from "../support/scaler.ts";

async function check(cases) {
  using grid = await fakeGrid("");
  await using scaler = await runScaler({ SE_GRID_URL: grid.url, COUNTING: "keda" });
  for (const { id, metadata, response, expect } of cases) {
    grid.answer = response;
    if (expect === "error") {
      await scaler.fails(metadata, id.startsWith("capabilities") ? "INVALID_ARGUMENT" : "UNAVAILABLE", /./);
      continue;
    }
    const newNodes = await scaler.metric({ ...metadata, includeOngoingSessions: "false" });
    const ongoingSessions = await scaler.metric(metadata) - newNodes;
    assert.deepEqual({ id, newNodes, ongoingSessions }, { id, ...expect });
  }
}

Deno.test("300 snapshots get the answers recorded from KEDA", async () => {
  const cases = jsonLines(dataFile("recorded.jsonl"));
  assert.equal(cases.length, 300);
  await check(cases);
});

Deno.test("inputs that KEDA gets wrong get the right answer", () =>
  check(jsonLines(dataFile("departures.jsonl"))));

const KEDA_TABLE = Deno.env.get("KEDA_TABLE");

Deno.test("KEDA's own 52 cases (needs KEDA_TABLE)", { ignore: !KEDA_TABLE }, async () => {
  const cases = jsonLines(Deno.readTextFileSync(KEDA_TABLE));
  assert.equal(cases.length, 52);
  await check(cases);
});

const chrome = { browserName: "chrome" };
const chrome131 = { browserName: "chrome", browserVersion: "131.0", platformName: "linux" };
const firefox133 = { browserName: "firefox", browserVersion: "133.0", platformName: "linux" };

/** For each capture: triggers with their new Nodes and ongoing sessions, or what its error says. */
const CAPTURES = {
  "hub-empty.json": [[chrome, 0, 0]],
  "queue-platforms-and-versions.json": [
    [chrome, 6, 0],
    [{ ...chrome, enableManagedDownloads: "false" }, 5, 0],
    [{ ...chrome, platformName: "Windows 10" }, 1, 0],
    [{ ...chrome, browserVersion: "131.0" }, 1, 0],
    [{ ...chrome131, counting: "fleet" }, 11, 0],
  ],
  "queue-odd-types.json": [
    [chrome, 2, 0],
    [{ ...chrome, browserVersion: "131.0" }, 1, 0],
    [{ ...chrome, platformName: "5" }, 1, 0],
    [{ browserName: "7" }, 1, 0],
    [
      {
        ...chrome,
        capabilities:
          '{"myApp:cfg":{"a":[1,2,2.5,{"n":null}],"s":"é<\\"","url":"http://example.test/a","z":1}}',
      },
      1,
      0,
    ],
  ],
  "queue-firstmatch-and-appium.json": [
    [chrome, 1, 0],
    [{ platformName: "android", capabilities: '{"appium:platformVersion":"14"}' }, 1, 0],
  ],
  "hub-reserved-slot.json": [[chrome131, 0, 1], [firefox133, 0, 0]],
  "hub-mixed-node.json": [[{ ...chrome131, counting: "fleet" }, 3, 1], [chrome, 3, 0], [firefox133, 0, 1]],
  "hub-burst-hidden-requests.json": [[chrome131, 0, 1]],
  "hub-draining-and-down.json": [[{ ...chrome131, counting: "fleet" }, 1, 1], [firefox133, 0, 1]],
  "standalone-real-chromium.json": [[{ ...chrome, counting: "fleet" }, 1, 1]],
  "distributed-healthy.json": [
    [{ ...chrome131, counting: "fleet" }, 1, 1],
    [{ browserName: "firefox" }, 1, 0],
  ],
  "distributed-distributor-restarted.json": [[chrome131, 0, 0]],
  "error-wrong-path.json": /HTTP 404.*\/graphql/,
  "error-unauthorized.json": /HTTP 401.*SE_USERNAME/,
  "error-distributor-down.json": /GraphQL error.*distributor\/status/,
  "error-queue-down.json": /GraphQL error.*newsessionqueue/,
};

Deno.test("responses of a real Grid", async () => {
  using grid = await fakeGrid("");
  await using scaler = await runScaler({ SE_GRID_URL: grid.url, COUNTING: "keda", WARM_UP: "0" });
  for (const { file, httpStatus } of JSON.parse(dataFile("captures/index.json"))) {
    grid.answer = (response) => response.writeHead(httpStatus).end(dataFile(`captures/${file}`));
    if (CAPTURES[file] instanceof RegExp) {
      await scaler.fails(chrome, "UNAVAILABLE", CAPTURES[file]);
      continue;
    }
    for (const [i, [keys, ...expected]] of CAPTURES[file].entries()) {
      // Each is a fleet of its own.
      const trigger = { ...keys, url: `${grid.url}?${file}-${i}` };
      const newNodes = await scaler.metric({ ...trigger, includeOngoingSessions: "false" });
      assert.deepEqual(
        [newNodes, await scaler.metric(trigger) - newNodes],
        expected,
        `${file} ${JSON.stringify(trigger)}`,
      );
    }
  }
});
