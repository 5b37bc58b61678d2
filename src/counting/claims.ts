// Gives each kind of request to the pool that should start a Node for it.
import type { Capabilities } from "./capabilities.ts";
import { type Claim, type Member, winnersOf } from "./contest.ts";
import { gridMatches } from "./grid_matcher.ts";
import { kedaClaims } from "./keda_rule.ts";
import { facesOf, mightRun, type Offer } from "./offers.ts";
import { gridPlatform } from "./platforms.ts";
import { hasRequired, namesPlatform } from "./pool.ts";
import { newestFirst } from "./versions.ts";

/** The trigger would allow the request, and the Nodes that speak against it may be static, or of an old image. */
const DOUBTFUL = 0;
/** No Node has been seen, and the trigger leaves open what the request asks for. */
const POSSIBLE = 1;
const SURE = 2;

export interface RequestClaim extends Claim {
  readonly byKeda: boolean;
  readonly doubtful: boolean;
}

/** A member, with all that is the same for every request worked out once. */
export interface Bidder {
  readonly member: Member;
  readonly offer: Offer;
  readonly faces: readonly Capabilities[];
  /** Its rank for requests that leave the version or the platform open. */
  readonly preference: readonly (number | boolean)[];
}

export function biddersOf(offers: ReadonlyMap<Member, Offer>): Bidder[] {
  const versions = [...new Set(offers.keys().map(({ pool }) => pool.says.version))].sort().sort(newestFirst);
  const ages = new Map(versions.map((version, age) => [version, age]));
  return offers.entries().map(([member, offer]) => {
    const { pool } = member;
    const preference = [
      pool.says.version === "",
      !namesPlatform(pool),
      gridPlatform(pool.says.platform)?.name === "linux",
      -ages.get(pool.says.version)!,
    ];
    return { member, offer, faces: facesOf(pool, offer.stereotypes), preference };
  }).toArray();
}

/** The claims of all pools whose Nodes can, or might, run the request. */
export function claimsTo(request: Capabilities, bidders: readonly Bidder[]): RequestClaim[] {
  const claims: RequestClaim[] = [];
  for (const bidder of bidders) {
    const { member, preference } = bidder;
    const { pool } = member;
    const chance = chanceOf(bidder, request);
    if (chance === undefined) continue;
    const byKeda = kedaClaims(pool, request);
    // With KEDA's number a pool starts Nodes for what KEDA's rule gives it whatever we say, and for nothing else.
    const fixed = pool.counting === "keda";
    if (fixed && (!byKeda || chance === DOUBTFUL)) continue;
    const rank = [fixed, chance, pool.required.size, byKeda, ...preference];
    claims.push({ member, rank, byKeda, doubtful: chance === DOUBTFUL });
  }
  return claims;
}

/** The best claim wins. A namespace to which KEDA's rule gives the request keeps it as well. */
export function takersOf(claims: readonly RequestClaim[]): RequestClaim[] {
  const takers = new Set(winnersOf(claims));
  for (const local of Map.groupBy(claims, ({ member }) => member.pool.namespace).values()) {
    if (local.length === claims.length || !local.some(({ byKeda }) => byKeda)) continue;
    for (const claim of winnersOf(local)) takers.add(claim);
  }
  return [...takers];
}

function chanceOf({ member: { pool }, offer, faces }: Bidder, request: Capabilities): number | undefined {
  if ((request.downloads && !pool.downloads) || !hasRequired(pool, request)) return undefined;
  if (faces.some((face) => gridMatches(face, request))) return SURE;
  if (offer.source === "asked" || !mightRun(pool, request)) return undefined;
  return offer.source === "trigger" ? POSSIBLE : DOUBTFUL;
}
