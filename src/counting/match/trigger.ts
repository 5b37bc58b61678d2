import { type Capabilities, capabilitiesOf, isVendorKey } from "./capabilities.ts";
import { gridPlatform } from "./platforms.ts";
import { encode, type Encoded } from "./values.ts";

export const COUNTINGS = ["fleet", "keda"] as const;
export type Counting = typeof COUNTINGS[number];

/** How many idle Nodes to keep ready while a pool has work. */
export type Spares = "auto" | { readonly nodes: number } | { readonly percent: number };

/** A trigger's keys, parsed. Undefined is a key that was left out. */
export interface TriggerKeys {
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
  readonly priority: number | undefined;
  readonly maxNodes: number | undefined;
}

/** What one trigger says of its pool's Nodes, and how it wants them counted. */
export interface Trigger
  extends Pick<TriggerKeys, "nodeMaxSessions" | "counting" | "spareNodes" | "priority" | "maxNodes"> {
  /** Triggers with the same description ask for the same Nodes. */
  readonly description: string;
  /** Sorts the triggers of one pool in the same order everywhere. */
  readonly rank: string;
  readonly browserName: string;
  readonly sessionBrowserName: string;
  readonly browserVersion: string;
  readonly platformName: string;
  /** The keys of `capabilities` that a request must have. */
  readonly required: ReadonlyMap<string, Encoded>;
  /** It may take requests for downloads. */
  readonly downloads: boolean;
  /** What its Nodes register, going by its words. */
  readonly stereotype: Capabilities;
  readonly includeOngoingSessions: boolean;
  /** It has `includeOngoingSessions` or `jobScalingStrategy`, so its author has minded KEDA's strategy. */
  readonly mindsStrategy: boolean;
  readonly activationThreshold: number;
}

export function triggerOf(keys: TriggerKeys): Trigger {
  const { browserName = "", browserVersion = "", platformName = "", capabilities = {} } = keys;
  const fields = Object.entries({ browserName, browserVersion, platformName }).filter(([, text]) => text);
  const written = capabilitiesOf({ platformName: "", ...capabilities, ...Object.fromEntries(fields) });
  const required = Object.keys(capabilities).filter((key) => !isVendorKey(key)).sort()
    .map((key) => [key, encode(capabilities[key])] as const);
  const downloads = written.downloads || (keys.enableManagedDownloads ?? true);
  const platform = gridPlatform(platformName)?.name ?? platformName.toLowerCase();
  const description = JSON.stringify([
    browserName.toLowerCase(),
    browserVersion,
    platform,
    downloads,
    required,
  ]);
  const names = [browserName, keys.sessionBrowserName, browserVersion, platformName].map((text) => text || 0);
  return {
    description,
    rank: JSON.stringify([...names, keys.activationThreshold ?? 0, required]),
    browserName,
    sessionBrowserName: keys.sessionBrowserName ?? browserName,
    browserVersion,
    platformName,
    required: new Map(required),
    downloads,
    stereotype: { ...written, downloads },
    nodeMaxSessions: keys.nodeMaxSessions || undefined,
    includeOngoingSessions: keys.includeOngoingSessions ?? subtractsRunningJobs(keys.jobScalingStrategy),
    mindsStrategy: (keys.includeOngoingSessions ?? keys.jobScalingStrategy) !== undefined,
    activationThreshold: keys.activationThreshold ?? 0,
    counting: keys.counting,
    spareNodes: keys.spareNodes,
    priority: keys.priority,
    maxNodes: keys.maxNodes,
  };
}

/** Whether KEDA takes the running Jobs off the metric, which must then include them. */
export function subtractsRunningJobs(strategy: string | undefined): boolean {
  return strategy !== "accurate" && strategy !== "eager";
}

/** The extra keys of requests and stereotypes that counting for this trigger can read. */
export function keysOf({ required, stereotype }: Trigger): string[] {
  return [...required.keys(), ...stereotype.extras.keys()];
}
