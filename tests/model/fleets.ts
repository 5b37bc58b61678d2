// Random fleets, with the suites that run on them and the mishaps that befall them.
import { type Json, runs } from "./grid.ts";
import { type Random, randomOf } from "./random.ts";
import type { PoolSpec } from "./workloads.ts";
import type { Options, World } from "./world.ts";

const BROWSERS = ["chrome", "firefox", "MicrosoftEdge"];
const VERSIONS = ["129.0", "130.0", "131.0"];
/** Seconds from one run of a sound fleet's suites to the next. They run three times. */
export const REPEAT = 900;

type Fields = Record<string, string>;

/** A pool with one trigger and one browser. */
export interface RandomPool extends PoolSpec {
  name: string;
  metadata: Fields;
  image: Json;
  /** The browser, version and platform that its trigger names, and its `capabilities`. */
  readonly says: Fields;
  readonly tag: Fields;
}

export interface RandomFleet extends Options {
  readonly pools: RandomPool[];
  readonly statics: NonNullable<Options["statics"]>;
}

/** Keeps the entries that have a value. */
function given(object: Record<string, string | false>): Fields {
  return Object.fromEntries(Object.entries(object).filter(([, value]) => value)) as Fields;
}

/** A pool whose image agrees with its trigger, and registers more than that says, as real ones do. */
function poolOf({ pick, between }: Random, browserName: string, i: number): RandomPool {
  const team = pick(["", "", "", "a", "b"]);
  const says = given({
    browserName,
    browserVersion: pick(["", "", ...VERSIONS]),
    platformName: pick(["", "", "linux", "Windows 11"]),
  });
  const tag = given({ "acme:team": team });
  const kind = pick(["job", "job", "replica"] as const);
  const strategy = kind === "job" ? pick(["default", "accurate", "eager"] as const) : "default";
  const slots = pick([1, 1, 3]);
  return {
    name: `pool-${i}-${"long-name-".repeat(7)}`.slice(0, pick([6, 6, between(40, 63)])).replace(/-$/, "a"),
    kind,
    strategy,
    untilReady: true,
    slots,
    tag,
    says,
    interval: pick([5, 20, 30]),
    pending: between(2, 15),
    registering: between(3, 15),
    max: 200,
    image: {
      browserVersion: pick(["", ...VERSIONS]),
      platformName: pick(["linux", "linux", "any"]),
      ...says,
      ...tag,
    },
    metadata: given({
      ...says,
      capabilities: team && JSON.stringify(tag),
      nodeMaxSessions: pick([`${slots}`, ""]),
      includeOngoingSessions: strategy !== "default" && "false",
      spareNodes: strategy !== "eager" && pick(["", "", "", "auto", "1", "20%"]),
    }),
  };
}

/** Whether the Grid would run the request on the pool's Nodes, and its trigger allows that. */
export function canRun({ image, tag }: Pick<RandomPool, "image" | "tag">, request: Json): boolean {
  return runs(image, request) && Object.entries(tag).every(([key, value]) => request[key] === value);
}

/** A fleet in which nothing is broken. No two of its pools have the same description. */
export function randomFleet(seed: number): RandomFleet {
  const random = randomOf(seed);
  const { pick, between } = random;
  const browsers = BROWSERS.slice(0, between(1, 3));
  const all = Array.from({ length: between(1, 6) }, (_, i) => poolOf(random, pick(browsers), i));
  const pools = [...new Map(all.map((pool) => [JSON.stringify([pool.says, pool.tag]), pool])).values()];
  for (const [i, pool] of pools.entries()) {
    if (pool.kind === "replica") pool.deployment = pick([pool.name, `nodes-${i}`]);
  }
  const stereotype = () =>
    given({
      browserName: pick(browsers),
      browserVersion: pick(["", ...VERSIONS]),
      platformName: pick(["any", "linux", "Windows 11"]),
      "se:containerName": pick(["", "lab-box"]),
    });
  const request = () =>
    given({
      browserName: pick(browsers),
      browserVersion: pick(["", "", "", "stable", "130", ...VERSIONS]),
      platformName: pick(["", "", "linux", "windows"]),
      "acme:team": pick(["", "", "", "a", "b"]),
    });
  return {
    seed,
    pools,
    statics: Array.from(
      { length: pick([0, 0, 1, 2]) },
      () => ({ stereotype: stereotype(), slots: between(1, 3) }),
    ),
    suites: Array.from({ length: between(1, 4) }, () => ({
      threads: between(1, 14),
      tests: between(1, 4),
      seconds: pick([[5, 15], [20, 60], [320, 400]] as const),
      capabilities: request(),
      start: between(0, 120),
      spread: pick([0, 60]),
    })),
  };
}

/**
 * A random fleet without spares in which nothing is broken, and whose tests ask for what a trigger says, so that KEDA's
 * number can run them too. It has several namespaces, fallbacks, slow and uneven pods, and restarts of the scaler.
 */
export function soundFleet(seed: number): Options {
  const random = randomOf(seed + 4e6);
  const { pick, between } = random;
  const namespaces = ["a", "b", "c"].slice(0, between(1, 3));
  const pending = pick([[8], [8], [3, 15, 30], [40], [90], [135], [5, 135]]);
  const all = Array.from({ length: between(1, 5) }, (_, i) => poolOf(random, pick(BROWSERS.slice(0, 2)), i));
  const unlike = new Map(all.map((pool) => [JSON.stringify([pool.says, pool.tag]), pool])).values().toArray();
  const pools = unlike.map((
    { kind = "job", name, strategy, says, tag, metadata, image, ...pool },
    i,
  ): PoolSpec => ({
    ...pool,
    kind,
    name,
    namespace: pick(namespaces),
    deployment: pick([name, name, `nodes-${i}`]),
    strategy: strategy === "default" ? strategy : "accurate",
    hooks: strategy !== "default",
    untilReady: false,
    idleDrain: kind === "job" ? pick([60, Infinity]) : Infinity,
    pending,
    // The chart's Nodes register just what their trigger says, and the image alone its version and platform too.
    image: pick([image, { browserVersion: "", platformName: "any", ...says, ...tag }]),
    metadata: given({ ...metadata, spareNodes: false, nodeMaxSessions: `${pool.slots}` }),
  }));
  return {
    seed,
    pools,
    instances: pick([1, 1, 2]),
    events: Array.from(
      { length: pick([0, 0, 1, 2]) },
      () => [between(0, 1200), (world) => world.scalers[0]!.restart()],
    ),
    suites: Array.from({ length: between(1, 4) }, () => pick(unlike)).flatMap(({ says, tag }) => {
      const suite = {
        threads: between(2, 16),
        tests: between(1, 4),
        seconds: pick([[5, 15], [20, 60], [320, 400]] as const),
        capabilities: { ...says, ...tag },
        spread: pick([0, 60]),
      };
      const start = between(0, 300);
      return [0, REPEAT, 2 * REPEAT].map((later) => ({ ...suite, start: start + later }));
    }),
  };
}

/** A random fleet in which things go wrong, several at a time, and whose tests mostly ask for what its triggers say. */
export function troubledFleet(seed: number): Options {
  const { pools, statics, suites } = randomFleet(seed);
  const { pick, between } = randomOf(seed + 3e6);
  if (pick([true, false, false])) pools.push({ ...pick(pools), name: "twin", deployment: "twin" });
  const specs: PoolSpec[] = pools.map((pool) => {
    const other = { browserName: "safari" };
    const oddities: PoolSpec[] = [
      { max: between(2, 6) },
      { named: false },
      { pending: 100 },
      { linger: 30 },
      { drainAfter: 1 },
      {
        metadata: [pool.metadata, { ...pool.metadata, ...other }],
        image: [pool.image, { ...pool.image, ...other }],
      },
    ];
    return { ...pool, ...pick([{}, {}, ...oddities]), ...pick([{}, {}, {}, {}, ...oddities]) };
  });

  const during = (change: (world: World, on: boolean) => void): NonNullable<Options["events"]> => {
    const start = between(-20, 200);
    return [
      [start, (world) => change(world, true)],
      [start + pick([90, 200, 1e4]), (world) => change(world, false)],
    ];
  };
  const mishaps = [
    (i: number) => during(({ pools }, on) => pools[i]!.broken = on),
    (i: number) => during(({ pools }, on) => pools[i]!.broken = on),
    (i: number) => during(({ pools }, on) => pools[i]!.paused = on),
    (i: number) =>
      during(({ pools }, on) => {
        pools[i]!.image = [specs[i]!.image!].flat().map((each) =>
          on ? { ...each, browserVersion: "132.0" } : each
        );
      }),
    () => during(({ scalers }) => scalers[0]!.restart()),
    () =>
      during((world, on) => world.kedaDown = on).map(([at, event], i, [first]) =>
        [i ? first![0] + 150 : at, event] as const
      ),
  ];
  return {
    seed,
    pools: specs,
    instances: pick([1, 1, 2]),
    statics: statics.map((node) => ({ ...node, start: pick([-90, between(0, 200)]) })),
    events: Array.from({ length: between(0, 2) }, () => pick(mishaps)(between(0, pools.length - 1))).flat(),
    suites: suites.map((suite) => {
      const { says, tag } = pick(pools);
      return { ...suite, capabilities: pick([suite.capabilities, { ...says, ...tag }, { ...says, ...tag }]) };
    }),
  };
}
