import { type Capabilities, capabilitiesOf, isVendorKey, sameIgnoringCase } from "./capabilities.ts";
import { gridPlatform } from "./platforms.ts";
import { encode, type Encoded, looselyEqual } from "./values.ts";

export const COUNTINGS = ["fleet", "keda"] as const;
export type Counting = typeof COUNTINGS[number];

/** How many idle Nodes to keep ready while a pool has work. */
export type Spares = "auto" | { readonly nodes: number } | { readonly percent: number };

/** A trigger's keys, parsed. Undefined is a key that was left out. */
export interface PoolKeys {
  readonly browserName: string | undefined;
  readonly sessionBrowserName: string | undefined;
  readonly browserVersion: string | undefined;
  readonly platformName: string | undefined;
  readonly capabilities: Record<string, unknown> | undefined;
  readonly nodeMaxSessions: number | undefined;
  readonly enableManagedDownloads: boolean | undefined;
  readonly activationThreshold: number | undefined;
  readonly includeOngoingSessions: boolean | undefined;
  readonly jobScalingStrategy: string | undefined;
  readonly counting: Counting;
  readonly spareNodes: Spares | undefined;
}

/** The Nodes that one trigger scales: what the trigger says of them, and how they are counted. */
export interface Pool {
  readonly namespace: string;
  /** The name of its ScaledJob or ScaledObject. A trigger on the command line has none. */
  readonly resource: string;
  /** Triggers with the same description describe the same pool. */
  readonly description: string;
  readonly browserName: string;
  readonly sessionBrowserName: string;
  readonly browserVersion: string;
  readonly platformName: string;
  /** The keys of `capabilities` that a request must have. */
  readonly required: ReadonlyMap<string, Encoded>;
  /** It may take requests for downloads. */
  readonly downloads: boolean;
  /** What the trigger says that its Nodes register. */
  readonly says: Capabilities;
  readonly nodeMaxSessions: number | undefined;
  readonly includeOngoingSessions: boolean;
  /** The trigger has `includeOngoingSessions` or `jobScalingStrategy`, so its author has minded the strategy. */
  readonly mindsStrategy: boolean;
  readonly activationThreshold: number;
  readonly counting: Counting;
  readonly spareNodes: Spares | undefined;
}

export function poolOf(namespace: string, resource: string, keys: PoolKeys): Pool {
  const { browserName = "", browserVersion = "", platformName = "", capabilities = {} } = keys;
  const fields = Object.entries({ browserName, browserVersion, platformName }).filter(([, text]) => text);
  const written = capabilitiesOf({ platformName: "", ...capabilities, ...Object.fromEntries(fields) });
  const required = Object.keys(capabilities).filter((key) => !isVendorKey(key)).sort()
    .map((key) => [key, encode(capabilities[key])] as const);
  const downloads = written.downloads || (keys.enableManagedDownloads ?? true);
  const platform = gridPlatform(platformName)?.name ?? platformName.toLowerCase();
  return {
    namespace,
    resource,
    description: JSON.stringify([browserName.toLowerCase(), browserVersion, platform, downloads, required]),
    browserName,
    sessionBrowserName: keys.sessionBrowserName ?? browserName,
    browserVersion,
    platformName,
    required: new Map(required),
    downloads,
    says: { ...written, downloads: written.downloads || keys.enableManagedDownloads === true },
    nodeMaxSessions: keys.nodeMaxSessions || undefined,
    includeOngoingSessions: keys.includeOngoingSessions ?? subtractsRunningJobs(keys.jobScalingStrategy),
    mindsStrategy: (keys.includeOngoingSessions ?? keys.jobScalingStrategy) !== undefined,
    activationThreshold: keys.activationThreshold ?? 0,
    counting: keys.counting,
    spareNodes: keys.spareNodes,
  };
}

/** Whether KEDA takes the running Jobs off the metric, which must then include them. */
export function subtractsRunningJobs(strategy: string | undefined): boolean {
  return strategy !== "accurate" && strategy !== "eager";
}

/** The further keys of requests and stereotypes that counting this pool can read. */
export function keysOf({ required, says }: Pool): string[] {
  return [...required.keys(), ...says.further.keys()];
}

/** To the Grid and to KEDA, `any` is the same as no platform. */
export function namesPlatform({ says }: Pool): boolean {
  return gridPlatform(says.platform)?.name !== "any";
}

/** Whether a slot carries one of the trigger's two names for its browser. */
export function isOwnBrowser(pool: Pool, { name }: Capabilities): boolean {
  return sameIgnoringCase(name, pool.browserName) || sameIgnoringCase(name, pool.sessionBrowserName);
}

/** Whether a request or a stereotype has all of the trigger's `capabilities`, compared as the Grid compares. */
export function hasRequired({ required }: Pool, { further }: Capabilities): boolean {
  for (const [key, wanted] of required) {
    const value = further.get(key);
    if (value === undefined || !looselyEqual(value, wanted) && !looselyEqual(wanted, value)) return false;
  }
  return true;
}
