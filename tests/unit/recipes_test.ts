// What docs/recipes.md promises, on the closed-loop model, with the pools as the shipped manifests have them.
import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { World } from "../model/world.ts";
import { manifest } from "../support/cluster.ts";
import { stereotypeOf, variablesOf } from "../support/kubelet.ts";
import { ROOT, run, tempDir } from "../support/process.ts";
import { recipe } from "../support/recipes.ts";

const CHROME = { browserName: "chrome" };
const TAGGED = { ...CHROME, "acme:team": "payments" };
const ignore = (await run(["sh", "-c", "command -v kubectl"])).code !== 0;
const test = (name, fn) => Deno.test({ name: `${name} (needs kubectl)`, ignore, fn });

/** The model's pool for these objects. */
function poolOf(objects) {
  const { kind, metadata: { name, namespace }, spec } = objects.find(({ spec }) => spec?.triggers);
  const { template } = spec.jobTargetRef ?? objects.find(({ kind }) => kind === "Deployment").spec;
  const [container] = template.spec.containers;
  const relay = variablesOf(container).SE_NODE_RELAY_STEREOTYPE;
  return {
    name,
    namespace,
    kind: kind === "ScaledJob" ? "job" : "replica",
    metadata: spec.triggers.map(({ metadata }) => metadata),
    image: relay ? JSON.parse(relay) : stereotypeOf({ metadata: {}, spec: template.spec }),
    hooks: Boolean(container.lifecycle.postStart),
    strategy: spec.scalingStrategy?.strategy ?? "default",
    interval: spec.pollingInterval,
    max: spec.maxReplicaCount,
    idleDrain: container.livenessProbe?.initialDelaySeconds ?? Infinity,
  };
}
const EXAMPLE = poolOf(manifest("scaledjob-example.yaml"));
const cooked = async (name) => poolOf(await recipe(name));
const burst = (threads, capabilities) => ({ threads, capabilities, tests: 1, seconds: [200, 200] });

/** Runs a world in which every test must run, and checks each pool's pods and the longest wait. */
async function expect(options, pods, longestWait) {
  for (let seed = 0; seed < 5; seed++) {
    const world = await new World({ seed, ...options }).run();
    const { failed } = world.figures();
    const wait = Math.max(...world.requests.map(({ asked, started }) => started - asked));
    assert.deepEqual([failed, world.pools.map(({ history }) => history.length)], [0, pods], `seed ${seed}`);
    assert.ok(wait <= longestWait, `seed ${seed}: a test waited ${wait} s`);
  }
}
/** A poll, and a pod's start in the model. */
const AT_ONCE = 5 + 23;

test("spot comes first, and the example takes what it cannot", async () => {
  const spot = await cooked("spot");
  await expect({ pools: [spot, EXAMPLE], suites: [burst(10, CHROME)] }, [10, 0], AT_ONCE);
  await expect({ pools: [spot, EXAMPLE], suites: [burst(30, CHROME)] }, [24, 6], AT_ONCE);
  const pools = [{ ...spot, broken: true }, EXAMPLE];
  await expect({ pools, suites: [burst(10, CHROME)] }, [10, 10], 70 + AT_ONCE);
});

test("tagged and untagged tests start one Node each, unless a team has a namespace of its own", async () => {
  const team = await cooked("team");
  // The suites start apart, since the Grid would let either take the other's idle Nodes.
  const suites = [burst(3, TAGGED), { ...burst(5, CHROME), start: 40 }];
  await expect({ pools: [team, EXAMPLE], suites }, [3, 5], AT_ONCE);
  const apart = [{ ...team, namespace: "payments" }, EXAMPLE];
  await expect({ pools: apart, suites: [burst(3, TAGGED)] }, [3, 3], AT_ONCE);
  await expect({ pools: [team, EXAMPLE], suites: [burst(30, TAGGED)] }, [24, 6], 70 + AT_ONCE);
});

test("the Node with all browsers starts once for each test", async () => {
  const browsers = ["chrome", "firefox", "MicrosoftEdge"].map((browserName) => ({ browserName }));
  const pool = await cooked("all-browsers");
  const pools = [{ ...pool, image: browsers.map((browser) => ({ ...pool.image, ...browser })) }];
  await expect({ pools, suites: browsers.map((browser, i) => burst(i + 1, browser)) }, [6], AT_ONCE);
});

test("app tests get Android Nodes, even those that name a version, and desktop tests do not", async () => {
  const pools = [await cooked("android"), EXAMPLE];
  const app = { platformName: "ANDROID", "appium:app": "shop.apk" };
  await expect({ pools, suites: [burst(1, app), burst(2, CHROME)] }, [1, 2], AT_ONCE);
  const versioned = { ...app, "appium:platformVersion": "14" };
  await expect({ pools, suites: [burst(1, versioned), burst(2, CHROME)] }, [1, 2], 35 + AT_ONCE);
  const [first] = pools;
  const second = { ...first, name: "android-two", image: { ...first.image, "appium:udid": "emulator-5556" } };
  await expect({ pools: [first, second], suites: [burst(2, app)] }, [1, 1], AT_ONCE);
});

test("the nightly Nodes take the first tests, and the example starts only the rest", async () => {
  // The model has no cron trigger, so these are the Nodes of the Jobs that it makes.
  const { name, image, strategy, metadata: [{ desiredReplicas }] } = await cooked("nightly");
  assert.equal(strategy, "default");
  const statics = [..."bcdfghjklmnpqrstvwxz".slice(0, desiredReplicas)].map((letter) => ({
    stereotype: { ...image, "se:containerName": `${name}-k8vl${letter}-w2x9z` },
    slots: 1,
  }));
  await expect({ pools: [EXAMPLE], statics, suites: [burst(10, CHROME)] }, [0], 0);
  await expect({ pools: [EXAMPLE], statics, suites: [burst(14, CHROME)] }, [4], AT_ONCE);
});

test("in the stack, each test starts a Node in its own pool, and all pools share the budget", async () => {
  const objects = await recipe("stack");
  const scaledJobs = objects.filter(({ kind }) => kind === "ScaledJob");
  const { hard, scopeSelector } = objects.find(({ kind }) => kind === "ResourceQuota").spec;
  for (const { spec: { jobTargetRef: { template: { spec } } } } of scaledJobs) {
    assert.deepEqual([spec.priorityClassName], scopeSelector.matchExpressions[0].values);
    assert.equal(spec.initContainers[0].name, "video");
  }
  // The recorder keeps each pod for its upload.
  const pools = scaledJobs.map((scaledJob) => ({ ...poolOf([scaledJob]), linger: 30 }));
  assert.deepEqual(pools.map(({ name }) => name.replace("chrome-nodes", "")), [
    "",
    "-payments",
    "-search",
    "-spot",
  ]);
  const quota = Number(hard.pods);
  // The suites start apart, since the Grid would let any of them take another's idle Nodes.
  const suites = [
    burst(3, TAGGED),
    { ...burst(4, { ...CHROME, "acme:team": "search" }), start: 40 },
    { ...burst(12, CHROME), start: 80 },
  ];
  await expect({ pools, suites, quota }, [2, 3, 4, 10], AT_ONCE);
  const withoutSpot = pools.with(3, { ...pools[3], broken: true });
  // Kubernetes counts the ten waiting spot pods towards the quota, and the model does not.
  await expect({ pools: withoutSpot, suites, quota: quota - 10 }, [12, 3, 4, 10], 70 + AT_ONCE);
});

test("without the lines that need KEDA 2.19, every recipe has the default strategy", async () => {
  using dir = tempDir();
  cpSync(`${ROOT}deploy`, dir.path, { recursive: true });
  const file = "pools/chrome/scaledjob.yaml";
  dir.write(file, Deno.readTextFileSync(`${ROOT}deploy/${file}`).replace(/^.*# KEDA 2\.19\n/gm, ""));
  for (const name of ["nightly", "stack"]) {
    assert.doesNotMatch(JSON.stringify(await recipe(name, dir.path)), /accurate|includeOngoingSessions/);
  }
  const pool = poolOf(await recipe("all-browsers", dir.path));
  const pools = [{ ...pool, image: EXAMPLE.image }];
  await expect({ pools, suites: [burst(10, CHROME)] }, [10], AT_ONCE);
});

test("each recipe keeps its names, since pruning an old name would end running tests", async () => {
  const names = {
    "all-browsers": ["all-browsers"],
    android: ["android-nodes", "android-nodes"],
    budget: ["selenium-nodes", "selenium-node", "chrome-nodes"],
    nightly: ["chrome-nodes-nightly"],
    spot: ["chrome-nodes-spot"],
    team: ["chrome-nodes-payments"],
    video: ["chrome-nodes"],
  };
  for (const [name, expected] of Object.entries(names)) {
    assert.deepEqual((await recipe(name)).map(({ metadata }) => metadata.name), expected);
  }
});
