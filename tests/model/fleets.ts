// Random fleets, with the suites that run on them.
import { runs } from "./grid.ts";
import { randomOf } from "./random.ts";

const BROWSERS = ["chrome", "firefox", "MicrosoftEdge"];
const VERSIONS = ["129.0", "130.0", "131.0"];

/** Keeps the entries that have a value. */
const given = (object) => Object.fromEntries(Object.entries(object).filter(([, value]) => value));

/** A pool whose image agrees with its trigger, and registers more than that says, as real ones do. */
function poolOf(random, browserName, i) {
  const { pick } = random;
  const team = pick(["", "", "", "a", "b"]);
  const says = given({
    browserName,
    browserVersion: pick(["", "", ...VERSIONS]),
    platformName: pick(["", "", "linux", "Windows 11"]),
  });
  const tag = team ? { "acme:team": team } : {};
  const kind = pick(["job", "job", "replica"]);
  const strategy = kind === "job" ? pick(["default", "accurate", "eager"]) : "default";
  const slots = pick([1, 1, 3]);
  return {
    name: `pool-${i}-${"long-name-".repeat(7)}`.slice(0, pick([6, 6, random.between(40, 63)])).replace(
      /-$/,
      "a",
    ),
    kind,
    strategy,
    untilReady: true,
    slots,
    tag,
    says,
    interval: pick([5, 20, 30]),
    pending: random.between(2, 15),
    registering: random.between(3, 15),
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
export function canRun({ image, tag }, request) {
  return runs(image, request) && Object.entries(tag).every(([key, value]) => request[key] === value);
}

/** No two of its pools have the same description. */
export function randomFleet(seed) {
  const random = randomOf(seed);
  const { pick, between } = random;
  const browsers = BROWSERS.slice(0, between(1, 3));
  const all = Array.from({ length: between(1, 6) }, (_, i) => poolOf(random, pick(browsers), i));
  const pools = [...new Map(all.map((pool) => [JSON.stringify([pool.says, pool.tag]), pool])).values()];
  for (const pool of pools) {
    const isAlone = pools.every((other) =>
      other === pool || other.says.browserName !== pool.says.browserName
    );
    if (isAlone && pool.kind === "replica") {
      pool.deployment = pick([pool.name, `nodes-of-${pool.says.browserName.toLowerCase()}`]);
    }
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
      seconds: pick([[5, 15], [20, 60], [320, 400]]),
      capabilities: request(),
      start: between(0, 120),
      spread: pick([0, 60]),
    })),
  };
}
