import assert from "node:assert/strict";
import { sampleResponse } from "../../src/cli/demo/sample_grid.ts";
import { explain, external, linux, podsOf, scaledJob, summary, yaml } from "../support/explain.ts";
import { CHROME, fakeGrid, queueOf } from "../support/grid.ts";
import { ROOT } from "../support/process.ts";
import { cli } from "../support/scaler.ts";

const UNTIL_READY = { strategy: "accurate", pendingPodConditions: ["Ready"] };
const KEDA = { counting: "keda" };
const FIREFOX = { browserName: "firefox" };

Deno.test("the chart's set-up, with Jobs pending until they are ready, is healthy", async () => {
  const browsers = [["chrome", "chrome"], ["firefox", "firefox"], ["MicrosoftEdge", "msedge"]];
  const chart = {
    unsafeSsl: "true",
    nodeMaxSessions: "1",
    enableManagedDownloads: "true",
    includeOngoingSessions: "false",
  };
  const jobs = browsers.map(([browserName, sessionBrowserName]) =>
    scaledJob(
      browserName,
      { browserName, sessionBrowserName, ...chart },
      { spec: { scalingStrategy: UNTIL_READY } },
    )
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
  const queue = [
    CHROME,
    CHROME,
    { ...CHROME, "se:downloadsEnabled": true },
    { browserName: "MicrosoftEdge" },
  ];
  const { code, stdout } = await explain([...others, ...jobs], sampleResponse(nodes, queue), []);
  assert.deepEqual(stdout.split("\n").slice(2, 12), [
    "TRIGGER        CLAIMED  PLACED  NEW NODES  ONGOING  METRIC  ACTIVE  KEDA",
    "chrome               3       1          2        2       2     yes     2",
    "firefox              0       0          0        1       0      no     0",
    "MicrosoftEdge        1       1          0        2       0      no     0",
    "",
    "No findings.",
    "",
    "One snapshot cannot tell whether these are faults. A running scaler sees what lasts: ask it with --scaler.",
    "  2 requests: waiting for chrome",
    "    Why: The pool asks for 2 new Nodes, which may be on the way.",
  ]);
  assert.equal(code, 0);
});

Deno.test("requests that no trigger claims, or that several do", async () => {
  const jobs = [
    scaledJob("v130", linux("130.0")),
    scaledJob("v131", { ...linux("131.0"), ...KEDA }),
    scaledJob("twin", { ...linux("131.0"), ...KEDA }),
  ];
  const queue = [
    { ...linux("130.0"), platformName: "Windows 11" },
    linux("131.0"),
    linux("131.0"),
    linux("130"),
  ];
  const report = await explain(jobs, sampleResponse([], queue));
  assert.deepEqual(summary(report.findings), ["unclaimed 1 v130", "claimed-twice 2 twin,v131"]);
  assert.deepEqual(report.findings[0].differences, [{
    field: "platformName",
    theirs: '"Windows 11"',
    pool: '"linux"',
  }]);
  assert.equal(report.code, 1);
});

Deno.test("a request that a busy Node can run is unclaimed if that Node is a pool's, but not if it is static", async () => {
  const report = await explain(
    [scaledJob("pinned", { ...linux("131.0"), ...KEDA }, { kind: "ScaledObject" })],
    sampleResponse(
      [...podsOf("pinned", 1, linux("131.0"), { busy: 1, replicas: true }), { stereotype: FIREFOX, busy: 1 }],
      [CHROME, FIREFOX],
    ),
  );
  assert.deepEqual(
    [summary(report.findings), summary(report.unsure)],
    [["unclaimed 1 pinned"], ["unclaimed 1 "]],
  );
  assert.equal(report.findings[0].fix, 'In its manifest, set counting: "fleet".');
});

Deno.test("triggers that describe one pool on purpose are no finding", async () => {
  const both = {
    kind: "ScaledJob",
    metadata: { name: "both" },
    spec: { triggers: [external(FIREFOX), external(FIREFOX)] },
  };
  const overflow = scaledJob("overflow", { ...CHROME, activationThreshold: "10" });
  const full = scaledJob("spot", { browserName: "safari" }, { spec: { maxReplicaCount: 1 } });
  const report = await explain(
    [both, scaledJob("base", CHROME), overflow, full],
    sampleResponse([], [CHROME, FIREFOX]),
  );
  assert.deepEqual(report.findings, []);
});

Deno.test("a manifest without a namespace is in the one that the others name", async () => {
  const jobs = (...namespaces) =>
    namespaces.map((namespace, i) =>
      scaledJob(`v${i}`, linux(`131.${i}`), { about: namespace && { namespace } })
    );
  const claims = async (jobs) =>
    (await explain(jobs, queueOf(1, linux("131")))).triggers.map(({ claimed }) => claimed);
  assert.deepEqual(await claims(jobs("a", "")), [0, 1]);
  assert.deepEqual(await claims(jobs("a", "b")), [1, 1]);
});

Deno.test("built-in triggers get this scaler's number beside today's, and what migrating would mend", async () => {
  const builtIn = (name, metadata) => scaledJob(name, metadata, { type: "selenium-grid" });
  const { stdout } = await explain(
    [builtIn("chrome", CHROME), builtIn("spot", FIREFOX), builtIn("twin", FIREFOX)],
    sampleResponse(podsOf("chrome", 4, linux("131.0"), { busy: 1 }), [linux("131"), linux("131"), FIREFOX]),
    [],
  );
  assert.match(stdout, /^chrome +2 +0 +2 +4 +6 +yes +0\n.*KEDA is the number today/ms);
  assert.match(
    stdout,
    /2 requests: chrome.*\n.*Its Nodes can run them.\n.*Fix: Move the trigger to this scaler/,
  );
  assert.match(stdout, /4 Nodes: chrome.*\n.*That overlooks them/);
  assert.match(stdout, /1 request: firefox\n.*spot and twin each start Nodes/);
  assert.doesNotMatch(stdout, /waiting for chrome|counting:/);
});

Deno.test("the sample manifests get their answers", async () => {
  const read = (name) => Deno.readTextFileSync(`${ROOT}tests/data/explain/${name}`);
  const sample = (name) => explain(read(`${name}.yaml`), read(`${name}.grid.json`));
  const all = await sample("all-browsers-jobs");
  assert.deepEqual([all.findings, all.triggers.map(({ metric }) => metric)], [[], [0, 0, 9]]);
  const full = await sample("maximum-while-starting");
  assert.deepEqual([full.findings, full.advice].map(summary), [
    ["at-maximum 16 qa/chrome"],
    ["strategy 1 qa/chrome"],
  ]);
  const { findings } = await explain(read("no-drain.yaml"), queueOf(0));
  assert.deepEqual(summary(findings), ["no-drain 1 qa/chrome"]);
});

Deno.test("a fix warns of what its edit would end: the rollout key that KEDA reads, and Helm", async () => {
  const gradual = { rollout: { strategy: "gradual" } };
  const job = (name, spec, about) =>
    scaledJob(name, { browserName: name }, { metricType: "AverageValue", spec, about });
  const caution = async (...args) =>
    (await explain([job(...args)], queueOf(0))).findings[0].fix.replace(
      "In its manifest, remove metricType.",
      "",
    );
  assert.equal(await caution("safe", gradual), "");
  assert.match(
    await caution("older", { ...gradual, rolloutStrategy: "default" }),
    /^ A ScaledJob needs rolloutStrategy: gradual/,
  );
  assert.match(
    await caution("chart", gradual, { annotations: { "helm.sh/hook": "post-upgrade" } }),
    /^ A plain helm upgrade can end running tests/,
  );
});

Deno.test("requests that KEDA's rule gives a pool, but the Grid will not run on its Nodes", async () => {
  const windows = { browserName: "MicrosoftEdge", platformName: "Windows 11" };
  const jobs = Object.entries({ v131: linux("131.0"), windows, firefox: FIREFOX })
    .map(([name, metadata]) => scaledJob(name, { ...metadata, ...KEDA }));
  const queue = [
    linux("13"),
    { ...windows, platformName: "Windows 10" },
    { ...FIREFOX, "se:downloadsEnabled": true },
    windows,
  ];
  const { findings } = await explain(jobs, sampleResponse([{ stereotype: FIREFOX }], queue));
  assert.deepEqual(findings.map(({ type, differences }) => [type, ...differences.flatMap(Object.values)]), [
    ["will-not-run", "browserVersion", '"13"', '"131.0"'],
    ["will-not-run", "platformName", '"Windows 10"', '"Windows 11"'],
    ["will-not-run", "se:downloadsEnabled", "true", "false"],
  ]);
});

Deno.test("a pool's pods that cannot run its requests: what they register, beside what is asked", async () => {
  const edge = { browserName: "MicrosoftEdge" };
  const report = await explain(
    [scaledJob("old", linux("131.0")), scaledJob("blank", FIREFOX), scaledJob("edge", edge)],
    sampleResponse(
      [
        ...podsOf("old", 1, linux("130.0")),
        ...podsOf("blank", 1, { ...FIREFOX, platformName: "any" }),
        ...podsOf("edge", 1, { browserName: "safari" }),
      ],
      [linux("131.0"), { ...FIREFOX, platformName: "linux" }, edge],
    ),
  );
  assert.deepEqual(
    summary(report.findings),
    ["old", "blank", "edge"].map((name) => `will-not-run 1 ${name}`),
  );
  const [old, blank, wrong] = report.findings;
  assert.match(old.problem, /browserVersion is "131.0" in the request and "130.0" on its Nodes/);
  assert.match(old.fix, /^Make the pool's Nodes register what its trigger says/);
  assert.match(blank.fix, /^Make the pool's Nodes register platformName "linux"/);
  assert.match(wrong.problem, /"safari" on its Nodes/);
});

Deno.test("busy pods that their pool does not count; static Nodes are left alone", async () => {
  const deployment = { kind: "ScaledObject", spec: { scaleTargetRef: { name: "nodes" } } };
  const report = await explain(
    [
      scaledJob("chrome", { ...CHROME, ...KEDA }),
      scaledJob("fox", { ...FIREFOX, browserVersion: "128" }, deployment),
    ],
    sampleResponse(
      [
        ...podsOf("chrome", 2, linux("131.0"), { busy: 1 }),
        ...podsOf("nodes", 1, { ...FIREFOX, browserVersion: "133.0" }, { busy: 1, replicas: true }),
        { stereotype: { ...CHROME, platformName: "Windows 10" }, busy: 1, slots: 4 },
        { stereotype: { browserName: "safari" }, busy: 1 },
      ],
      [{ browserName: "safari" }],
    ),
  );
  assert.deepEqual(summary(report.findings), ["uncounted-nodes 2 chrome"]);
  assert.match(report.findings[0].fix, /set counting: "fleet". A ScaledJob needs rollout/);
  // A Deployment that no trigger describes counts for the pool of its browser.
  assert.equal(report.triggers[1].ongoing, 1);
});

Deno.test("a threshold that leaves a busy Deployment inactive, unless it keeps a minimum while idle", async () => {
  const pool = (name, spec) =>
    scaledJob(name, { browserName: name, activationThreshold: "2" }, { kind: "ScaledObject", spec });
  const nodes = ["zero", "one", "idle"].flatMap((name) =>
    podsOf(name, 2, { browserName: name }, { busy: 1, replicas: true })
  );
  const { findings } = await explain(
    [
      pool("zero"),
      pool("one", { minReplicaCount: 1 }),
      pool("idle", { minReplicaCount: 1, idleReplicaCount: 0 }),
    ],
    sampleResponse(nodes, []),
  );
  assert.deepEqual(summary(findings), ["uncounted-nodes 2 zero", "uncounted-nodes 2 idle"]);
});

Deno.test("advice that would make things worse is not given", async () => {
  const edge = { browserName: "MicrosoftEdge", sessionBrowserName: "msedge" };
  const { findings } = await explain(
    [
      scaledJob("chrome", { ...CHROME, platformName: "linux", nodeMaxSessions: "1", threshold: "1" }),
      scaledJob("edge", edge),
      scaledJob("firefox", { ...FIREFOX, capabilites: '{"acme:team": "a"}' }),
    ],
    sampleResponse(
      [
        { stereotype: { ...CHROME, platformName: "Windows 10" }, busy: 1 },
        { stereotype: { ...CHROME, platformName: "linux" }, slots: 4, busy: 1 },
      ],
      [{ browserName: "msedge" }],
    ),
  );
  assert.deepEqual(findings.map(({ fix, edits }) => [fix.split(/[.,] /)[0], edits]), [
    ['Have the tests ask for browserName "MicrosoftEdge".', undefined],
    ["If you meant capabilities", undefined],
    ["In its manifest", [{ in: "metadata", key: "threshold" }]],
  ]);
});

Deno.test("what keeps KEDA from following the number", async () => {
  const pool = (name, options, metadata) => scaledJob(name, { browserName: name, ...metadata }, options);
  const two = (name, calculation, versions) =>
    pool(name, {
      spec: {
        scalingStrategy: { multipleScalersCalculation: calculation },
        triggers: versions.map((browserVersion) => external({ browserName: name, browserVersion })),
      },
    });
  const off = { includeOngoingSessions: "false" };
  const cron = [external({ browserName: "cron", ...off }), { type: "cron" }];
  const report = await explain(
    [
      pool("paused", { about: { annotations: { "autoscaling.keda.sh/paused": "true" } } }),
      pool("held", {}, { activationThreshold: "2" }),
      pool("full", { spec: { maxReplicaCount: 2 } }),
      two("unlike", "min", ["1", "2"]),
      two("highest", "max", ["1", "2"]),
      two("like", "sum", ["1", "1"]),
      two("summed", "sum", ["1", "2"]),
      pool("bare", { strategy: "accurate" }, off),
      pool("cron", {
        spec: { scalingStrategy: { ...UNTIL_READY, multipleScalersCalculation: "sum" }, triggers: cron },
      }),
      pool("value", { kind: "ScaledObject", metricType: "Value" }),
      pool("keys", {}, { sessionsPerNode: "2", requestMatching: "grid", ongoingUnit: "nodes" }),
      pool("spares", {}, { ...KEDA, spareNodes: "2" }),
    ],
    sampleResponse(
      podsOf("full", 2, { browserName: "full" }, { busy: 1 }),
      ["paused", "held", "held", "full"].map((browserName) => ({ browserName })),
    ),
  );
  assert.deepEqual(summary(report.findings), [
    "paused 1 paused",
    "activation-threshold 2 held",
    "at-maximum 1 full",
    "combined-triggers 2 unlike[0],unlike[1]",
    "combined-triggers 2 like[0],like[1]",
    "strategy 1 cron[0]",
    "metric-type 1 value",
    "ignored-key 1 spares",
    ...Array(3).fill("ignored-key 1 keys"),
  ]);
  assert.deepEqual(report.findings.map(({ effect }) => effect), [
    ...Array(4).fill("blocks"),
    ...Array(7).fill("wastes"),
  ]);
});

Deno.test("idle Nodes are at most in doubt, and not even that if they are spares or the minimum", async () => {
  const pool = (name, metadata, spec) => scaledJob(name, { browserName: name, ...metadata }, { spec });
  const report = await explain(
    [pool("pile"), pool("spares", { spareNodes: "8" }), pool("least", {}, { minReplicaCount: 8 })],
    sampleResponse(
      [
        ...["pile", "spares", "least"].flatMap((name) => podsOf(name, 8, { browserName: name })),
        ...podsOf("spares", 1, { browserName: "spares" }, { busy: 1 }),
      ],
      [],
    ),
  );
  assert.deepEqual([report.code, summary(report.unsure)], [0, ["idle-nodes 8 pile"]]);
});

Deno.test("faults of single triggers", async () => {
  const auth = (name, parameter) => ({
    kind: "TriggerAuthentication",
    metadata: { name },
    spec: { secretTargetRef: [{ parameter }] },
  });
  const off = { includeOngoingSessions: "false" };
  const report = await explain([
    scaledJob("accurate", { browserName: "a" }, { spec: { scalingStrategy: UNTIL_READY } }),
    scaledJob("eager", { browserName: "b", ...off }, { strategy: "eager" }),
    scaledJob("default", { browserName: "c", ...off }),
    scaledJob("object", { browserName: "d", ...off }, { kind: "ScaledObject" }),
    scaledJob("live", { ...CHROME, nodeMaxSessions: "1" }),
    scaledJob("sessions", { browserName: "e", nodeMaxSessions: "4", ...KEDA }),
    scaledJob("nodes", { browserName: "f", nodeMaxSessions: "4" }),
    scaledJob("typo", { browserName: "g", nodeMaxSession: "1", browser_version: "1" }),
    scaledJob("password", { browserName: "h" }, { authenticationRef: { name: "grid" } }),
    scaledJob("absent", { browserName: "i" }, { authenticationRef: { name: "elsewhere" } }),
    scaledJob("tls", { browserName: "j" }, { authenticationRef: { name: "tls" } }),
    scaledJob(
      "built-in",
      { browserName: "k" },
      { type: "selenium-grid", authenticationRef: { name: "grid" } },
    ),
    auth("grid", "password"),
    auth("tls", "caCert"),
  ], sampleResponse(podsOf("live", 1, CHROME, { slots: 3 }), []));
  assert.deepEqual(summary(report.findings), [
    ...["typo", "typo"].map((name) => `misspelt-key 1 ${name}`),
    ...["password", "absent"].map((name) => `authentication-ref 1 ${name}`),
    ...["accurate", "eager", "default", "object"].map((name) => `strategy 1 ${name}`),
    ...["live", "sessions"].map((name) => `node-max-sessions 1 ${name}`),
  ]);
  assert.match(report.findings[0].fix, /^If you meant nodeMaxSessions, rename it/);
  assert.match(report.findings[1].fix, /^If you meant browserVersion, rename it/);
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
  assert.match(stdout, /^chrome( +\?){7}\nfirefox +1 +0 +1 +0 +1 +yes +1$/m);
  assert.match(stdout, /browserVersion is unknown: it comes from the variable VERSION/);
  assert.doesNotMatch(stdout, /No trigger claims/);
  assert.deepEqual(
    [code, grid.requests.map(({ headers }) => headers.authorization)],
    [1, [
      `Basic ${btoa("me:pw")}`,
    ]],
  );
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
  assert.ok(stdout.split("\n").length < 190);
});
