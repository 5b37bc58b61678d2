// Pools, suites and events for closed loops that are written by hand. Polls come every 20 s, and a Node takes 15 s.
import type { Json } from "./grid.ts";
import type { PoolSpec } from "./workloads.ts";
import type { Suite, World } from "./world.ts";

type Fields = Record<string, string>;

export const CHROME = { browserName: "chrome" };
export const PLAIN = { ...CHROME, platformName: "linux" };
export const TEAM = { "acme:team": "a" };
export const TAGGED = { ...PLAIN, capabilities: JSON.stringify(TEAM) };
export const version = (browserVersion: string): Fields => ({ ...PLAIN, browserVersion });

/** A ScaledJob with the default strategy, whose image has the version that its trigger names. */
export function pool(name: string, metadata: Fields | Fields[], more?: PoolSpec): PoolSpec {
  const { browserVersion } = metadata as Fields;
  const image = browserVersion ? version(browserVersion) : PLAIN;
  return { name, metadata, image, interval: 20, pending: 8, registering: 7, ...more };
}

export function replicas(name: string, metadata: Fields | Fields[], more?: PoolSpec): PoolSpec {
  return pool(name, metadata, { kind: "replica", ...more });
}

/** The Job that deploy/ recommends. */
export function recommended(name: string, metadata: Fields, more?: PoolSpec): PoolSpec {
  return pool(
    name,
    { ...metadata, includeOngoingSessions: "false" },
    { strategy: "accurate", hooks: true, ...more },
  );
}

export function long(threads: number, capabilities: Json = PLAIN, start = 0): Suite {
  return { threads, tests: 1, seconds: [1500, 1500], capabilities, start };
}

export function short(threads: number, capabilities: Json = PLAIN, start = 0, tests = 1): Suite {
  return { threads, tests, seconds: [20, 40], capabilities, start };
}

/** At this second, the pool at this place gets other settings. */
export function change(second: number, place: number, changes: PoolSpec): [number, (world: World) => void] {
  return [second, ({ pools }) => Object.assign(pools[place]!, changes)];
}
