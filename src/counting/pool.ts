import { type Capabilities, capabilitiesOf, DOWNLOADS, isVendorKey, membersOf } from "./capabilities.ts";
import { gridDifferences, gridMatches } from "./grid_matcher.ts";
import { platformGroup } from "./platforms.ts";

/** The Nodes that one trigger scales: which requests they serve, and how they are counted. */
export interface Pool {
  readonly browserName: string;
  readonly sessionBrowserName: string;
  readonly browserVersion: string;
  readonly platformName: string;
  readonly capabilities: Record<string, unknown>;
  readonly enableManagedDownloads: boolean;
  readonly requestMatching: "strict" | "grid";
  readonly nodeMaxSessions: number;
  readonly includeOngoingSessions: boolean;
  readonly ongoingUnit: "sessions" | "nodes";
  readonly activationThreshold: number;
}

interface Rule {
  readonly key: string;
  /** It comes from the trigger's `capabilities`. */
  readonly further?: true;
  holds(theirs: Capabilities): boolean;
}

/** Decides which queued requests and which slots are a pool's. */
export class PoolMatcher {
  readonly pool: Pool;
  /** The trigger's own words: its name, version, platform, `capabilities` and downloads flag. */
  readonly named: Capabilities;
  /** What a Node of this pool offers, going by its trigger. */
  readonly stereotype: Capabilities;
  readonly #asRequest: Capabilities;
  readonly #requestRules: Rule[];
  readonly #slotRules: Rule[];

  constructor(pool: Pool) {
    const { browserName, browserVersion, platformName } = pool;
    const fields = Object.entries({ browserName, browserVersion, platformName }).filter(([, text]) => text);
    const asked = { ...pool.capabilities, ...Object.fromEntries(fields) };
    const downloads = pool.enableManagedDownloads ? { [DOWNLOADS]: true } : {};
    this.pool = pool;
    this.named = capabilitiesOf({ ...asked, ...downloads });
    this.stereotype = capabilitiesOf({ platformName: "any", ...asked, ...downloads });
    this.#asRequest = capabilitiesOf(asked);
    const rules = strictRules(pool, this.stereotype.downloads);
    this.#requestRules = [nameRule([browserName]), ...rules];
    this.#slotRules = [nameRule([browserName, pool.sessionBrowserName]), ...rules];
  }

  claims(request: Capabilities): boolean {
    if (this.pool.requestMatching === "grid") return gridMatches(this.stereotype, request);
    return this.#requestRules.every((rule) => rule.holds(request));
  }

  /** Whether keys beyond this request's name, version, platform and downloads flag can decide its claim. */
  looksFurther(request: Capabilities): boolean {
    if (this.pool.requestMatching === "grid") return true;
    return this.#requestRules.some((rule) => rule.further) &&
      this.#requestRules.every((rule) => rule.further || rule.holds(request));
  }

  owns(slot: Capabilities): boolean {
    if (this.#slotRules.every((rule) => rule.holds(slot))) return true;
    // A "140" pool that grows for "140.0" requests must also see its own busy "140.0" Nodes.
    return this.pool.requestMatching === "grid" && gridMatches(slot, this.#asRequest);
  }

  /** The capability keys that keep the pool from claiming this request. */
  requestDifferences(request: Capabilities): string[] {
    if (this.pool.requestMatching === "grid") return [...gridDifferences(this.stereotype, request)];
    return brokenKeys(this.#requestRules, request);
  }

  /** The capability keys in which this slot differs from the trigger. */
  slotDifferences(slot: Capabilities): string[] {
    return brokenKeys(this.#slotRules, slot);
  }
}

function brokenKeys(rules: Rule[], theirs: Capabilities): string[] {
  return rules.filter((rule) => !rule.holds(theirs)).map((rule) => rule.key);
}

function nameRule(names: string[]): Rule {
  const folded = names.map((name) => name.toLowerCase());
  return { key: "browserName", holds: ({ name }) => folded.includes(name.toLowerCase()) };
}

/** KEDA's rules. A blank value is no wildcard: that keeps two pools from scaling for one request. */
function strictRules({ browserVersion, platformName, capabilities }: Pool, downloads: boolean): Rule[] {
  const group = platformGroup(platformName);
  return [
    {
      key: "browserVersion",
      holds: ({ version }) => version === "" ? browserVersion === "" : browserVersion.startsWith(version),
    },
    { key: "platformName", holds: ({ platform }) => platformGroup(platform) === group },
    { key: DOWNLOADS, holds: (theirs) => downloads || !theirs.downloads },
    ...Object.keys(capabilities).filter((key) => !isVendorKey(key)).map((key): Rule => {
      const required = membersOf({ [key]: capabilities[key] });
      return { key, further: true, holds: ({ members }) => members.includes(required) };
    }),
  ];
}
