// The pools and tests of `demo --serve`: suites that come and go, and several things amiss. The page opens at minute 60.

export const USAGE_TAG = "se:team";

type Fields = Record<string, string>;

const CHROME = { browserName: "chrome", platformName: "linux" };
const FIREFOX = { browserName: "firefox", platformName: "linux" };
const EDGE = { browserName: "MicrosoftEdge", platformName: "linux" };
const SAFARI = { browserName: "safari", platformName: "mac" };

interface SamplePool {
  /** Its trigger's metadata. */
  readonly metadata: Fields;
  /** The version that its Nodes register. */
  readonly version: string;
  /** Whether its pods stay Pending at this minute. */
  readonly isBroken?: (minute: number) => boolean;
  /** How many Jobs it keeps at this minute, whatever the scaler says. */
  readonly minimum?: (minute: number) => number;
}

export interface Suite {
  readonly team: string;
  readonly request: Fields;
  /** How many tests it runs at once at this minute. */
  readonly threads: (minute: number) => number;
}

function pinned(browser: Fields, version: string): SamplePool {
  return { metadata: { ...browser, browserVersion: version }, version };
}

/** Each ScaledJob, by its name. */
export const DAY_POOLS: Record<string, SamplePool> = {
  "chrome": { metadata: CHROME, version: "131.0" },
  // It fails for six minutes in every fifteen, so it is late, mending and sound in turn.
  "chrome-spot": {
    metadata: { ...CHROME, priority: "1" },
    version: "131.0",
    isBroken: (minute) => minute > 45 && (minute + 7) % 15 < 6,
  },
  "chrome-128": pinned(CHROME, "128.0"),
  "chrome-129": pinned(CHROME, "129.0"),
  "chrome-130": { ...pinned(CHROME, "130.0"), isBroken: () => true },
  "edge": { metadata: EDGE, version: "131.0", minimum: (minute) => minute > 30 ? 6 : 0 },
  "firefox": { metadata: FIREFOX, version: "133.0" },
  "firefox-spot": {
    metadata: { ...FIREFOX, priority: "1" },
    version: "133.0",
    isBroken: (minute) => minute > 47,
  },
  "firefox-132": pinned(FIREFOX, "132.0"),
};

/** The stereotype of a Node that is in no pool. */
export const STATIC_NODE = SAFARI;

/** Rises from nothing to about `height` and falls again, once in each `period`. */
function waves(height: number, period: number): (minute: number) => number {
  return (minute) => Math.max(0, Math.round(height * (0.45 + 0.5 * Math.sin(2 * Math.PI * minute / period))));
}

export const SUITES: Suite[] = [
  { team: "checkout", request: CHROME, threads: (minute) => 4 + waves(18, 27)(minute) },
  { team: "search", request: CHROME, threads: waves(8, 17) },
  { team: "search", request: FIREFOX, threads: (minute) => 2 + waves(7, 11.5)(minute) },
  { team: "accounts", request: EDGE, threads: (minute) => minute > 12 && minute < 30 ? 7 : 0 },
  { team: "accounts", request: SAFARI, threads: (minute) => Number(minute % 20 < 8) },
  {
    team: "checkout",
    request: { ...CHROME, browserVersion: "130.0" },
    threads: (minute) => minute > 55 ? 3 : 0,
  },
  {
    team: "search",
    request: { ...CHROME, platformName: "windows" },
    threads: (minute) => Number(minute > 56),
  },
];
