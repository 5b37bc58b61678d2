import assert from "node:assert/strict";
import { dump } from "js-yaml";
import { explain, linux, scaledJob, yaml } from "../support/explain.ts";
import { CHROME, fakeGrid, queueOf } from "../support/grid.ts";
import { ROOT } from "../support/process.ts";
import { cli } from "../support/scaler.ts";

Deno.test("manifests read the same however they are written", async () => {
  const plain = `kind: ScaledJob
metadata: {name: chrome}
spec:
  triggers:
    - type: selenium-grid
      metadata:
        browserName: chrome
        browserVersion: 131.0
        platformName: linux
        capabilities:
        nodeMaxSessions: 2
        ongoingUnit: nodes
        enableManagedDownloads: True
`;
  const object = scaledJob("chrome", { ...linux("131.0"), nodeMaxSessions: 2, ongoingUnit: "nodes" });
  const forms = [
    plain,
    plain.replace("ScaledJob", "scaledjob").replace("selenium-grid", "Selenium-Grid"),
    `\uFEFF---\n# Source: chart\n---\n${plain}...\n`.replaceAll("\n", "\r\n"),
    dump({ kind: "List", items: [object] }),
    JSON.stringify({ kind: "List", items: [object] }, null, "\t"),
    yaml([scaledJob("chrome", CHROME), object]),
  ];
  for (const form of forms) {
    const { code, triggers } = await explain(form, queueOf(3, linux("131.0")));
    assert.deepEqual([code, triggers], [0, [{
      name: "chrome",
      claimed: 3,
      placed: 0,
      newNodes: 2,
      ongoing: 0,
      metric: 2,
      active: true,
    }]], form);
  }
});

Deno.test("bad input or an unreadable Grid is one line and exit code 2", async () => {
  using grid = await fakeGrid((response) => response.writeHead(404).end());
  const saved = ["--snapshot", `${ROOT}tests/data/captures/hub-empty.json`];
  const cases = [
    [[], "", /needs triggers/],
    [["-f", "", ...saved], "", /name is empty/],
    [["chrome.yaml"], "", /"chrome.yaml" is not key=value/],
    [["-f", "none.yaml", ...saved], "", /"none.yaml" cannot be read/],
    [
      ["-f", "-", ...saved],
      "password: hunter2\n  a: b\n",
      /standard input is not YAML or JSON: .* at line 2/,
    ],
    [["-f", "-", ...saved], new Uint8Array([0xff, 0xfe, 0x6b, 0]), /not UTF-8/],
    [["-f", "-", ...saved], "kind: Service", /there is no ScaledJob/],
    [
      ["-f", "-", ...saved],
      yaml([scaledJob("a", { ...CHROME, capabilities: { a: 1 } })]),
      /a: capabilities must be a string/,
    ],
    [["nodeMaxSessions=x", ...saved], "", /nodeMaxSessions must be/],
    [["browserName=chrome"], "", /give --url or --snapshot/],
    [["browserName=chrome", "--url", grid.url], "", /HTTP 404/],
    [["browserName=chrome", "--snapshot", "tests/data/captures/error-queue-down.json"], "", /GraphQL error/],
  ];
  for (const [args, input, message] of cases) {
    const { code, stdout, stderr } = await cli(["explain", ...args], { input });
    assert.match(stderr, message);
    assert.match(stderr, /^selenium-grid-scaler: .*\n$/);
    assert.deepEqual([code, stdout, stderr.includes("hunter2")], [2, "", false]);
  }
});
