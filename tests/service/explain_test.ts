import assert from "node:assert/strict";
import { sampleResponse } from "../../src/cli/demo/sample_grid.ts";
import { explain, external, linux, scaledJob, yaml } from "../support/explain.ts";
import { CHROME, fakeGrid, queueOf } from "../support/grid.ts";
import { cli } from "../support/scaler.ts";

const summary = ({ findings }) => findings.map(({ type, count, triggers }) => `${type} ${count} ${triggers}`);

Deno.test("the chart's default set-up is healthy", async () => {
  const browsers = [["chrome", "chrome"], ["firefox", "firefox"], ["MicrosoftEdge", "msedge"]];
  const chart = {
    unsafeSsl: "true",
    nodeMaxSessions: "1",
    enableManagedDownloads: "true",
    includeOngoingSessions: "false",
  };
  const jobs = browsers.map(([browserName, sessionBrowserName]) =>
    scaledJob(browserName, { browserName, sessionBrowserName, ...chart }, { strategy: "accurate" })
  );
  const others = [
    { kind: "Secret", data: { a: "b" } },
    {
      kind: "ScaledObject",
      metadata: { name: "web" },
      spec: { triggers: [external({ queue: "web" }), { type: "cron" }] },
    },
  ];
  const nodes = browsers.flatMap(([browserName]) =>
    [0, 1].map((busy) => ({
      stereotype: {
        browserName,
        browserVersion: "",
        platformName: "any",
        "se:downloadsEnabled": true,
        "container:hostname": `pod-${busy}`,
      },
      busy,
    }))
  );
  const queue = [CHROME, CHROME, { ...CHROME, "se:downloadsEnabled": true }, {
    browserName: "MicrosoftEdge",
  }];
  const { code, stdout } = await explain([...others, ...jobs], sampleResponse(nodes, queue), []);
  assert.deepEqual(stdout.split("\n").slice(2), [
    "TRIGGER        CLAIMED  PLACED  NEW NODES  ONGOING  METRIC  ACTIVE",
    "chrome               3       1          2        1       2     yes",
    "firefox              0       0          0        1       0      no",
    "MicrosoftEdge        1       1          0        1       0      no",
    "",
    "No findings.",
    "",
  ]);
  assert.equal(code, 0);
});

Deno.test("requests that no trigger claims, or that several do", async () => {
  const jobs = [
    scaledJob("v130", linux("130.0")),
    scaledJob("v131", linux("131.0")),
    scaledJob("twin", linux("131.0")),
  ];
  const queue = [
    { ...linux("130.0"), platformName: "Windows 11" },
    linux("131.0"),
    linux("131.0"),
    linux("130"),
  ];
  const report = await explain(jobs, sampleResponse([], queue));
  assert.deepEqual(summary(report), ["unclaimed 1 v130", "claimed-twice 2 v131,twin"]);
  assert.deepEqual(report.findings[0].differences, [{
    field: "platformName",
    theirs: '"Windows 11"',
    pool: '"linux"',
  }]);
  assert.equal(report.code, 1);
});

Deno.test("requests that a trigger claims but the Grid will not run on its Nodes", async () => {
  const [windows, firefox] = [{ browserName: "MicrosoftEdge", platformName: "Windows 11" }, {
    browserName: "firefox",
  }];
  const jobs = [
    scaledJob("v131", linux("131.0")),
    scaledJob("windows", windows),
    scaledJob("firefox", firefox),
  ];
  const queue = [linux("13"), { ...windows, platformName: "Windows 10" }, {
    ...firefox,
    "se:downloadsEnabled": true,
  }, windows];
  const { findings } = await explain(jobs, sampleResponse([{ stereotype: firefox }], queue));
  assert.deepEqual(findings.map(({ type, differences }) => [type, ...differences.flatMap(Object.values)]), [
    ["will-not-run", "browserVersion", '"13"', '"131.0"'],
    ["will-not-run", "platformName", '"Windows 10"', '"Windows 11"'],
    ["will-not-run", "se:downloadsEnabled", "true", "false"],
  ]);
});

Deno.test("busy Nodes of a trigger's browser that no trigger counts", async () => {
  const nodes = [{ stereotype: linux("131.0"), busy: 1 }, { stereotype: linux("131.0"), busy: 1 }, {
    stereotype: linux("130.0"),
  }];
  const report = await explain(
    [scaledJob("chrome", CHROME)],
    sampleResponse([...nodes, { stereotype: { browserName: "safari" }, busy: 1 }], []),
  );
  assert.deepEqual(summary(report), ["uncounted-nodes 2 chrome"]);
  assert.match(
    report.findings[0].fix,
    /set browserVersion to "131.0" and set platformName to "linux" on chrome/,
  );
});

Deno.test("faults of single triggers", async () => {
  const auth = (name, parameter) => ({
    kind: "TriggerAuthentication",
    metadata: { name },
    spec: { secretTargetRef: [{ parameter }] },
  });
  const off = { includeOngoingSessions: "false" };
  const report = await explain([
    scaledJob("accurate", { browserName: "a" }, { strategy: "accurate" }),
    scaledJob("eager", { browserName: "b", ...off }, { strategy: "eager" }),
    scaledJob("default", { browserName: "c", ...off }),
    scaledJob("object", { browserName: "d", ...off }, { kind: "ScaledObject" }),
    scaledJob("live", CHROME),
    scaledJob("sessions", { browserName: "e", nodeMaxSessions: "4" }),
    scaledJob("nodes", { browserName: "f", nodeMaxSessions: "4", ongoingUnit: "nodes" }),
    scaledJob("typo", { browserName: "g", nodeMaxSession: "1", browser_version: "1", team: "x" }),
    scaledJob("password", { browserName: "h" }, { authenticationRef: { name: "grid" } }),
    scaledJob("absent", { browserName: "i" }, { authenticationRef: { name: "elsewhere" } }),
    scaledJob("tls", { browserName: "j" }, { authenticationRef: { name: "tls" } }),
    scaledJob("built-in", { browserName: "k" }, {
      type: "selenium-grid",
      authenticationRef: { name: "grid" },
    }),
    auth("grid", "password"),
    auth("tls", "caCert"),
  ], sampleResponse([{ stereotype: CHROME, slots: 3 }], []));
  assert.deepEqual(summary(report), [
    ...["accurate", "eager", "default", "object"].map((name) => `strategy 1 ${name}`),
    ...["live", "sessions"].map((name) => `node-max-sessions 1 ${name}`),
    ...["typo", "typo"].map((name) => `misspelt-key 1 ${name}`),
    ...["password", "absent"].map((name) => `authentication-ref 1 ${name}`),
  ]);
  assert.deepEqual(report.findings.slice(6, 8).map(({ fix }) => fix), [
    "rename it to nodeMaxSessions",
    "rename it to browserVersion",
  ]);
});

Deno.test("a FromEnv value is a variable's name: --url and SE_* stand in, and any other key is unknown", async () => {
  using grid = await fakeGrid(sampleResponse([], [linux("131.0"), { browserName: "firefox" }]));
  const cluster = { urlFromEnv: "GRID", usernameFromEnv: "USER", passwordFromEnv: "PASSWORD" };
  const input = yaml([
    scaledJob("chrome", { ...cluster, ...CHROME, browserVersionFromEnv: "VERSION" }),
    scaledJob("firefox", { ...cluster, url: "http://hub.invalid/graphql", browserName: "firefox" }),
  ]);
  const { code, stdout } = await cli(["explain", "-f", "-", "--url", grid.url], {
    input,
    env: { SE_USERNAME: "me", SE_PASSWORD: "pw" },
  });
  assert.match(stdout, /^chrome( +\?){6}\nfirefox +1 +0 +1 +0 +1 +yes$/m);
  assert.match(stdout, /browserVersion is unknown: it comes from the variable VERSION/);
  assert.doesNotMatch(stdout, /No trigger claims/);
  assert.deepEqual([code, grid.requests.map(({ headers }) => headers.authorization)], [1, [
    `Basic ${btoa("me:pw")}`,
  ]]);
});

Deno.test("key=value arguments are a trigger, and what a test author wrote stays text", async () => {
  using grid = await fakeGrid(queueOf(1, { browserName: "\x1b[2J%s\u202e" }));
  const { code, stdout } = await cli(["explain", "browserName=chrome", `url=${grid.url}`]);
  assert.ok(stdout.includes("1 request: \\u001b[2J%s\\u202e\n"), stdout);
  assert.equal(code, 1);
});

Deno.test("138 triggers and 5,000 unlike requests stay readable", async () => {
  const jobs = Array.from(
    { length: 138 },
    (_, i) => scaledJob(`v${i}`, linux(`${100 + i}.0`), { strategy: "accurate" }),
  );
  const queue = Array.from({ length: 5000 }, (_, i) => linux(`${1000 + i}`));
  const { stdout } = await explain(jobs, sampleResponse([], queue), []);
  assert.match(stdout, /and 4992 more requests/);
  assert.match(stdout, /138 triggers: v0, v1, v2 and 135 more/);
  assert.ok(stdout.split("\n").length < 180);
});
