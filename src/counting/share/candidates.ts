// A large fleet is mostly one pool for each browser version. Asking only the pools of a request's release keeps the cost
// of a plan in step with the fleet's size, where asking all of them would make it grow with the square.
import type { Capabilities } from "../match/capabilities.ts";
import { type Release, releaseOf } from "../match/versions.ts";
import type { Member } from "../offer/member.ts";

/** Gives a function that leaves out the pools which, by their triggers and their Nodes, are of another release. */
export function candidatesAmong(members: readonly Member[]): (request: Capabilities) => readonly Member[] {
  const byRelease = new Map<Release, Member[]>();
  for (const member of members) {
    const stereotypes = member.offers.flatMap((
      { trigger, stereotypes },
    ) => [trigger.stereotype, ...stereotypes]);
    const releases = new Set(stereotypes.map(({ version }) => releaseOf(version)));
    for (const release of releases.has(undefined) ? [undefined] : releases) {
      byRelease.getOrInsert(release, []).push(member);
    }
  }
  return ({ app, version }) => {
    const release = app ? undefined : releaseOf(version);
    return release === undefined
      ? members
      : [release, undefined].flatMap((each) => byRelease.get(each) ?? []);
  };
}
