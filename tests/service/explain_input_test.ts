import assert from "node:assert/strict";
import { dump } from "js-yaml";
import { sampleResponse } from "../../src/cli/demo/sample_grid.ts";
import { findTriggers } from "../../src/manifests/triggers.ts";
import { objectsIn } from "../../src/manifests/yaml.ts";
import { explain, external, linux, scaledJob, summary, yaml } from "../support/explain.ts";
import { CHROME, fakeGrid, queueOf } from "../support/grid.ts";
import { ROOT, start } from "../support/process.ts";
import { CLEAN, cli, launch } from "../support/scaler.ts";

const SAVED = ["--snapshot", `${ROOT}tests/data/captures/hub-empty.json`];

/** Each case is arguments, standard input, and the one line that must refuse them. */
async function assertRefused(cases) {
  for (const [args, input, message] of cases) {
    const { code, stdout, stderr } = await cli(["explain", ...args], { input });
    assert.match(stderr, message);
    assert.match(stderr, /^selenium-grid-scaler: .*\n$/);
    assert.deepEqual([code, stdout, stderr.includes("hunter2")], [2, "", false]);
  }
}

const piped = (input, message) => [["-f", "-", ...SAVED], input, message];

const declared = (objects) => findTriggers(objectsIn(yaml(objects)));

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
        enableManagedDownloads: True
`;
  const object = scaledJob("chrome", { ...linux("131.0"), nodeMaxSessions: 2 });
  const forms = [
    plain,
    plain.replace("ScaledJob", "scaledjob").replace("selenium-grid", "Selenium-Grid"),
    `\uFEFF---\n# Source: chart\n---\n${plain}...\n`.replaceAll("\n", "\r\n"),
    dump({ kind: "List", items: [object] }),
    JSON.stringify({ kind: "List", items: [object] }, null, "\t"),
    yaml([scaledJob("chrome", CHROME), object]),
    `kind: Secret\ndata: {a: !!binary aGk=, b: !vault x, c: !!set {d}, e: !Join [f], g: !!timestamp 2027-01-01}
---\n${plain.replace("131.0", "!!float 131.0").replace(": 2", ": !!int 2")}`,
    `base: &base {browserName: chrome}\n${plain.replace("browserName: chrome", "<<: *base")}`,
  ];
  for (const form of forms) {
    const { triggers } = await explain(form, queueOf(3, linux("131.0")));
    assert.deepEqual(triggers.map(({ builtIn: _, ...row }) => row), [{
      name: "chrome",
      claimed: 3,
      placed: 0,
      newNodes: 2,
      ongoing: 0,
      spare: 0,
      metric: 2,
      active: true,
      kedaMetric: 2,
    }], form);
  }
});

Deno.test("bad input or an unreadable Grid is one line and exit code 2", async () => {
  using grid = await fakeGrid((response) => response.writeHead(404).end());
  await assertRefused([
    [[], "", /needs triggers/],
    [["-f", "", ...SAVED], "", /name is empty/],
    [["chrome.yaml"], "", /"chrome.yaml" is not key=value/],
    [["-f", "none.yaml", ...SAVED], "", /"none.yaml" cannot be read/],
    piped("password: hunter2\n  a: b\n", /standard input is not YAML or JSON: .* at line 2/),
    piped("kind: Service", /there is no ScaledJob.* in standard input\n/),
    piped("", /the input is empty/),
    piped("```yaml\nkind: ScaledJob\n```\n", /Markdown fence/),
    piped("kind:\u00a0ScaledJob\nspec: {}\n", /no-break spaces/),
    [["browserName=chrome"], "", /give --url or --snapshot/],
    [["browserName=chrome", "--url", grid.url], "", /HTTP 404/],
    [["browserName=chrome", "--snapshot", "tests/data/captures/error-queue-down.json"], "", /GraphQL error/],
  ]);
});

Deno.test("a password in the wrong place is not shown", () =>
  assertRefused([
    [["-f", "http://admin:hunter2@hub/graphql"], "", /take a file, not a URL; .* --url/],
    [["browserName=chrome", "--snapshot", "admin:hunter2@hub/graphql"], "", /cannot be read/],
    [["browserName=chrome", "password:hunter2"], "", /argument 2 is not key=value/],
    [["password=", "hunter2"], "", /argument 2 is not key=value/],
  ]));

Deno.test("a chart's values or templates get a hint to render them", () =>
  assertRefused([
    [["-f", "deploy/helm-values.yaml", ...SAVED], "", /look like Helm values.* helm template/],
    [["-f", "tests/data/explain/helm-release.yaml", ...SAVED], "", /a HelmRelease .* kubectl get scaledjobs/],
    piped("chromeNode:\n  hpa:\n    browserName: chrome\n", /look like Helm values/),
    piped("kind: ScaledJob\nspec:\n  maxReplicaCount: {{ .Values.max }}\n", /output of helm template/),
  ]));

Deno.test("UTF-16, as PowerShell saves it, is refused by name; UTF-8 may have a byte order mark", async () => {
  const utf16 = (text) => new Uint8Array(Uint16Array.from(`\uFEFF${text}`, (c) => c.charCodeAt(0)).buffer);
  await assertRefused([
    piped(utf16(yaml([scaledJob("a", CHROME)])), /standard input is not UTF-8; save it again/),
    [
      ["browserName=chrome", "--snapshot", "-"],
      utf16(queueOf(1)),
      /standard input is not UTF-8; save it again/,
    ],
  ]);
  // The long name puts characters of several bytes across the ends of chunks.
  const response = `\uFEFF${queueOf(2, { ...CHROME, "se:name": "€".repeat(100_000) })}\r\n`;
  assert.equal((await explain([scaledJob("a", CHROME)], response)).queued, 2);
});

Deno.test("input past a limit is refused", async () => {
  const repeated = (alias, times) => `[${Array(times).fill(alias)}]`;
  const jobs = (count) => yaml(Array.from({ length: count }, (_, i) => scaledJob(`v${i}`, linux(`${i}.0`))));
  await assertRefused([
    piped(
      `trigger: &t {type: selenium-grid, metadata: {browserName: chrome}}
job: &j {kind: ScaledJob, spec: {triggers: ${repeated("*t", 1000)}}}
items: ${repeated("*j", 1000)}`,
      /has aliases for more than the limit of 1000000 values/,
    ),
    piped("items: &self [*self]", /has aliases for more than/),
    piped(jobs(1001), /1001 Selenium triggers are more than the limit of 1000/),
  ]);
  assert.equal((await explain(jobs(1000), queueOf(0))).triggers.length, 1000);
});

Deno.test("input without an end is refused when it reaches the limit", async () => {
  await using pipeline = start(["sh", "-c", 'yes "a: b" | "$@"', "sh", ...launch(), "explain", "-f", "-"], {
    env: CLEAN,
  });
  assert.equal((await pipeline.exited).code, 2);
  assert.match(pipeline.output, /limit of 64 MiB/);
});

Deno.test("other external scalers' triggers are passed over", async () => {
  const job = (name, scalerAddress, metadata) => scaledJob(name, { scalerAddress, ...metadata });
  const { code, triggers } = await explain([
    job("mail", "sendgrid-scaler:9090", { activationThreshold: "0.5" }),
    job("neighbour", "queue-scaler.selenium.svc:9090", { queue: { name: "jobs" }, url: "amqp://broker" }),
    job("github", "runners:9090", { url: "https://github.example/graphql", owner: "us" }),
    job("browserless", "pages:9090", { browserlessUrl: "ws://pages", capabilities: "pdf" }),
    job("home-made", "selenium-own-scaler:6000", { metric: "waiting_chrome", threshold: "10" }),
    job("ranked", "queue-scaler:6000", { priority: "1", maxNodes: "3" }),
    job("by-key", "a:8080", { browserName: "a" }),
    job("by-misspelt-key", "b:8080", { browserNmae: "b" }),
    job("by-variable", "c:8080", { browserNameFromEnv: "BROWSER" }),
    job("by-name", "selenium-grid-scaler.keda:8080", {}),
    job("by-url", "d:8080", { url: "http://hub:4444/graphql" }),
    job("by-shared-address", "a:8080", {}),
  ], queueOf(0));
  assert.ok(code < 2);
  assert.deepEqual(triggers.map(({ name }) => name).sort(), [
    "by-key",
    "by-misspelt-key",
    "by-name",
    "by-shared-address",
    "by-url",
    "by-variable",
  ]);
  await assertRefused([[
    ["-f", "tests/data/explain/another-scaler.yaml", ...SAVED],
    "",
    /are another scaler's/,
  ]]);
});

Deno.test("a badly written trigger has a problem, and does not spoil the others", () => {
  const cases = [
    [{ metadata: { ...CHROME, capabilities: { a: 1 } } }, /^capabilities must be a string; put it in quotes/],
    [{ metadata: { browserName: new Uint8Array(3) } }, /^browserName must be a string/],
    [{ metadata: { ...CHROME, authenticationRef: { name: "a" } } }, /^authenticationRef is a block indented/],
    [{ metadata: { ...CHROME, authenticationRef: null, name: "a" } }, /level with metadata$/],
    [{ metadata: { ...CHROME, "fall\nback": { replicas: 1 } } }, /^fall\\u000aback is a block indented/],
    [{ type: "selenium-grid", metadata: null, ...CHROME }, /^metadata must hold the trigger's keys/],
    [{ metadata: CHROME }, /^there is no scalerAddress/],
    [{ type: "external-push" }, /set type: external$/],
  ];
  const triggers = [...cases.map(([trigger]) => external(CHROME, trigger)), external(CHROME)];
  const found = declared([{ kind: "ScaledJob", metadata: { name: "a" }, spec: { triggers } }]);
  cases.forEach(([, problem], i) => assert.match(found[i].problem, problem));
  assert.deepEqual([found[8].name, found[8].problem], ["a[8]", undefined]);
});

Deno.test("a resource is paused as KEDA reads its annotations, and a placeholder is no maximum", async () => {
  const pool = (kind, name, annotation, value) =>
    scaledJob(
      name,
      { browserName: name },
      {
        kind,
        about: { annotations: { [`autoscaling.keda.sh/${annotation}`]: value } },
        spec: { maxReplicaCount: "${MAX}" },
      },
    );
  const { findings } = await explain([
    pool("ScaledJob", "job", "paused", true),
    pool("ScaledObject", "zero", "paused-replicas", "0"),
    pool("ScaledObject", "resumed", "paused", "false"),
    pool("ScaledJob", "not-for-jobs", "paused-replicas", "0"),
  ], queueOf(200, { browserName: "resumed" }));
  assert.deepEqual(summary(findings), ["paused 1 job", "paused 1 zero"]);
});

Deno.test("a trigger that cannot be read is a finding, and the others get their rows", async () => {
  const firefox = { browserName: "firefox" };
  const jobs = [
    scaledJob("block", { browserName: "safari", capabilities: { a: 1 } }),
    scaledJob("number", { ...firefox, nodeMaxSessions: "x; y" }),
    scaledJob("sound", CHROME),
  ];
  const { code, triggers, findings } = await explain(jobs, sampleResponse([], [CHROME, firefox]));
  assert.deepEqual(triggers.map(({ name, metric }) => [name, metric]), [
    ["block", undefined],
    ["number", undefined],
    ["sound", 1],
  ]);
  // The request for Firefox has a trigger, so it must not be called unclaimed.
  assert.deepEqual(findings.map(({ type, subject }) => `${type} ${subject}`), [
    "bad-trigger block",
    "bad-trigger number",
  ]);
  assert.equal(findings[0].problem, "capabilities must be a string; put it in quotes");
  assert.match(findings[1].problem, /^nodeMaxSessions must be a whole number, not "x;…"$/);
  assert.equal(code, 1);
});

Deno.test("a bad url or password is a finding too, unless no Grid is left to ask", async () => {
  using grid = await fakeGrid(queueOf(1));
  const bad = [
    scaledJob("url", { browserName: "a", url: "hub:4444" }),
    scaledJob("login", { browserName: "b", url: grid.url, password: "hunter2" }),
  ];
  const { code, stdout } = await cli(["explain", "-f", "-"], {
    input: yaml([...bad, scaledJob("c", grid.chrome)]),
  });
  assert.match(stdout, /^c +1 +0 +1 .*Why: url must be a URL.*Why: .*username/ms);
  assert.deepEqual([code, stdout.includes("hunter2")], [1, false]);
  await assertRefused([[["-f", "-"], yaml(bad), /url: url must be a URL/]]);
});

Deno.test("a bad argument is named, with exit code 2", () =>
  assertRefused([[["nodeMaxSessions=x", ...SAVED], "", /nodeMaxSessions must be/]]));

Deno.test("a response saved with the first release's query, which has no ids, opens whole", async () => {
  const [chrome, firefox] = [linux("131.0"), { browserName: "firefox", platformName: "linux" }];
  const node = (status, maxSession, slots, running) => ({
    status,
    sessionCount: running.length,
    maxSession,
    stereotypes: JSON.stringify(slots.map((stereotype) => ({ slots: 1, stereotype }))),
    sessions: running.map((stereotype) => ({ slot: { stereotype: JSON.stringify(stereotype) } })),
  });
  const nodes = [
    node("UP", 1, [chrome], [chrome]),
    node("UP", 1, [chrome], [chrome]),
    node("DRAINING", 1, [chrome], [chrome]),
    node("UP", 2, [chrome, firefox], [firefox]),
  ];
  const sessionQueueRequests = [chrome, chrome, chrome, firefox].map((request) => JSON.stringify(request));
  const report = await explain(
    [scaledJob("chrome", chrome), scaledJob("firefox", firefox)],
    JSON.stringify({ data: { nodesInfo: { nodes }, sessionsInfo: { sessionQueueRequests } } }),
  );
  assert.deepEqual([report.code, report.nodes, report.queued], [0, 4, 4]);
  assert.deepEqual(
    report.triggers.map(({ claimed, placed, ongoing, metric }) => [claimed, placed, ongoing, metric]),
    [
      [3, 1, 4, 6],
      [1, 0, 1, 2],
    ],
  );
});
