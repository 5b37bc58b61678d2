// Which pools can take a request, and in what order.
import { type Capabilities, capabilitiesOf } from "../match/capabilities.ts";
import { type Criterion, inOrder, prefer } from "../match/criteria.ts";
import { kedaClaims } from "../match/keda_rule.ts";
import { gridPlatform } from "../match/platforms.ts";
import type { Trigger } from "../match/trigger.ts";
import { isAnyPlatform } from "../match/trigger_words.ts";
import { newestFirst, versionFits } from "../match/versions.ts";
import { chanceOf } from "../offer/offers.ts";
import type { Member } from "../offer/member.ts";
import { fullName } from "../pool.ts";

/** Milliseconds for which a pool must have brought no Node before one whose version may be older stands in for it. */
const LAST_RESORT = 120_000;

/** A pool that can take a request, by the best of its triggers. */
export interface Choice {
  readonly member: Member;
  readonly trigger: Trigger;
  readonly isSure: boolean;
  readonly byKeda: boolean;
}

/** Negative if the first should have the request, and 0 if the two should share. */
export const better: Criterion<Choice> = inOrder<Choice>({
  "has KEDA's number, and so starts Nodes in any case": prefer(({ trigger }) => trigger.counting === "keda"),
  "known to run it, before might run it": prefer(({ isSure }) => isSure),
  "more capabilities": prefer(({ trigger }) => trigger.required.size),
  "higher priority": prefer(({ trigger }) => trigger.priority ?? 0),
  "KEDA's rule": prefer(({ byKeda }) => byKeda),
  "no version": prefer(({ trigger }) => trigger.stereotype.version === ""),
  "no platform": prefer(({ trigger }) => isAnyPlatform(trigger.stereotype.platform)),
  "or else Linux": prefer(({ trigger }) => gridPlatform(trigger.stereotype.platform)?.name === "linux"),
  "the newest version": (a, b) => newestFirst(a.trigger.stereotype.version, b.trigger.stereotype.version),
  "the lower activationThreshold": prefer(({ trigger }) => -trigger.activationThreshold),
});

/** All pools whose Nodes can, or might, run the request. */
export function choicesFor(request: Capabilities, members: readonly Member[]): Choice[] {
  const choices: Choice[] = [];
  for (const member of members) {
    let best: Choice | undefined;
    for (const offer of member.offers) {
      const chance = chanceOf(offer, request);
      if (!chance) continue;
      const { trigger } = offer;
      const choice = { member, trigger, isSure: chance === "sure", byKeda: kedaClaims(trigger, request) };
      if (trigger.counting === "keda" && !choice.byKeda) continue;
      if (!best || better(choice, best) < 0) best = choice;
    }
    if (best) choices.push(best);
  }
  return choices;
}

/**
 * Puts the choices in lines, each of which gets the request once. A line is a first choice and the pools that may
 * stand in for it. There is one line, and one more for each other namespace to which KEDA's rule gives the request.
 */
export function linesOf(choices: readonly Choice[], request: Capabilities, now: number): Choice[][] {
  const [best, ...others] = Map.groupBy(ranked(choices), ({ member }) => member.pool.namespace).values()
    .map((local) => ({ local, first: withoutPriority(local[0]!) })).toArray()
    .sort((a, b) => better(a.first, b.first)).map(({ local }) => local);
  if (!best) return [];
  const { apart = [], behind = [] } = Object.groupBy(
    others,
    (local) => local.some(({ byKeda }) => byKeda) ? "apart" : "behind",
  );
  return [[...best, ...behind.flat()], ...apart]
    .map((line) => line.filter((choice) => mayStandIn(choice, line[0]!, request, now)));
}

/** The best first. Equals go by their names, so that the order in which triggers poll changes nothing. */
export function ranked(choices: readonly Choice[]): Choice[] {
  return choices.toSorted((a, b) =>
    better(a, b) || (fullName(a.member.pool) < fullName(b.member.pool) ? -1 : 1)
  );
}

/** Gives a test for whether a pool's Nodes can run the plainest request of their browser, and another is first choice for that. */
export function rivalry(members: readonly Member[]): (member: Member) => boolean {
  const known = new Map<string, Set<Member>>();
  const firstChoices = (request: Record<string, string>): Set<Member> =>
    known.getOrInsertComputed(JSON.stringify(request), () => {
      const choices = ranked(choicesFor(capabilitiesOf(request), members));
      return new Set(choices.filter((each) => better(each, choices[0]!) === 0).map(({ member }) => member));
    });
  return (member) =>
    member.offers.flatMap(({ stereotypes }) => stereotypes).some((
      { name: browserName, platform: platformName },
    ) =>
      [firstChoices({ browserName }), firstChoices({ browserName, platformName })]
        .some((first) => first.size > 0 && !first.has(member))
    );
}

/** A priority counts only within a namespace. */
function withoutPriority(choice: Choice): Choice {
  return { ...choice, trigger: { ...choice.trigger, priority: undefined } };
}

/** A test that names no version expects the browser that it usually gets, and not an older one. */
function mayStandIn({ trigger }: Choice, first: Choice, request: Capabilities, now: number): boolean {
  const { version } = trigger.stereotype;
  const namesVersion = request.version !== "" && request.version !== "stable";
  if (namesVersion || version === "" || trigger.priority !== undefined) return true;
  const usual = first.trigger.stereotype.version || first.member.version;
  if (usual !== "") {
    return version === usual || newestFirst(version, usual) < 0 || versionFits(usual, version);
  }
  // Nothing tells whether it is older. Running the test there is still better than letting it time out.
  const { health: { state, since }, deliveries, present, pool: { interval = 0 } } = first.member;
  const hasNoNodes = state === "late" && present === 0 && deliveries.lastArrived < since;
  return hasNoNodes && now - since >= Math.max(LAST_RESORT, 1.5 * interval);
}
