// What a pool's next Node will be able to run.
import { type Capabilities, isPlatformVersion, sameIgnoringCase } from "./capabilities.ts";
import { gridMatches } from "./grid_matcher.ts";
import { hasBrowser, platformAgrees, versionAgrees } from "./ownership.ts";
import { namesPlatform, type Pool } from "./pool.ts";
import { sharesOf, type SlotGroup } from "./slot_groups.ts";
import { versionFits } from "./versions.ts";

/** The Grid compares names with their case, and Nodes register these, however a trigger spells them. */
const USUAL_NAMES = ["chrome", "firefox", "MicrosoftEdge", "safari"];
/** A pool's Nodes are alike but for the time of an upgrade, so a few stereotypes say it all. */
const MAX_STEREOTYPES = 8;

export interface Offer {
  /**
   * - `trigger`: the trigger's words alone.
   * - `live`: its words, with the blanks filled from the pool's Nodes.
   * - `arrived`: the Node that last arrived.
   * - `asked`: the same, where the pool had asked for one. So it is no static Node, nor older than the trigger.
   */
  readonly source: "trigger" | "live" | "arrived" | "asked";
  readonly stereotypes: readonly Capabilities[];
  /** How many sessions such a Node runs at once. */
  readonly size: number;
}

export function offerOfTrigger(pool: Pool): Offer {
  const stereotypes = spellingsOf(pool.says.name).map((name) => ({
    ...pool.says,
    name,
    downloads: pool.downloads,
  }));
  return { source: "trigger", stereotypes, size: 1 };
}

/** The trigger's words win over live Nodes, because those may be older than the trigger. */
export function offerOfLive(pool: Pool, groups: readonly SlotGroup[]): Offer {
  const { says } = pool;
  const { stereotypes, size } = offerOfNodes("live", groups);
  const filled = stereotypes.map((live) => ({
    ...live,
    ...!versionAgrees(pool, live) && { version: says.version },
    ...!platformAgrees(pool, live) && { platform: says.platform, hasPlatform: true },
    downloads: says.downloads || live.downloads,
    further: says.further.size > 0 ? new Map([...live.further, ...says.further]) : live.further,
  }));
  return { source: "live", stereotypes: filled, size };
}

/** Of unlike Nodes the smallest gives the size, because too many Nodes are safer than too few. */
export function offerOfNodes(source: Offer["source"], groups: readonly SlotGroup[]): Offer {
  let size = Infinity;
  for (const { node, total } of sharesOf(groups)) size = Math.min(size, node.maxSession, total);
  const stereotypes = [...new Set(groups.map(({ stereotype }) => stereotype))].slice(0, MAX_STEREOTYPES);
  return { source, stereotypes, size: Math.max(1, size) };
}

/** The pool's stereotypes as requests meet them: one that carries `sessionBrowserName` serves `browserName` too. */
export function facesOf(pool: Pool, stereotypes: readonly Capabilities[]): Capabilities[] {
  return stereotypes.filter((stereotype) => hasBrowser(pool, stereotype)).flatMap((stereotype) =>
    pool.browserName === "" || sameIgnoringCase(stereotype.name, pool.browserName)
      ? [stereotype]
      : [stereotype, ...spellingsOf(pool.browserName).map((name) => ({ ...stereotype, name }))]
  );
}

/** Whether a Node that nobody has seen might run the request: it may be Linux, and of any version left open. */
export function mightRun(pool: Pool, request: Capabilities): boolean {
  const { says } = pool;
  const version = versionFits(request.version, says.version) ? request.version : says.version;
  if (!request.app && !versionFits(version, request.version)) return false;
  if (!request.app && request.name !== "" && !spellingsOf(says.name).includes(request.name)) return false;
  const hoped = {
    ...says,
    name: request.name,
    version,
    platform: namesPlatform(pool) ? says.platform : "linux",
    downloads: pool.downloads,
    further: new Map([
      ...request.further.entries().filter(([key]) => isPlatformVersion(key)),
      ...says.further,
    ]),
  };
  return gridMatches(hoped, request);
}

function spellingsOf(name: string): string[] {
  const usual = USUAL_NAMES.includes(name)
    ? name
    : USUAL_NAMES.find((usual) => sameIgnoringCase(usual, name));
  return usual && usual !== name ? [usual, name] : [name];
}
