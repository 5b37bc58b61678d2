// What is known of a pool may be wrong or old. So for a request that no pool has room for, a pool whose trigger allows
// it starts a trial Node, which shows what the pool offers now.
import type { Capabilities } from "../match/capabilities.ts";
import { kedaClaims } from "../match/keda_rule.ts";
import { meetsConditions, mightRun } from "../match/trigger_words.ts";
import { versionFits } from "../match/versions.ts";
import { type Choice, ranked } from "./choices.ts";
import { FIRST_TRIAL, type Member } from "../offer/member.ts";

/** The pools whose triggers allow the request, the best first, as far as the first that is free to start a trial Node. */
export function poolsToTry(request: Capabilities, members: readonly Member[], now: number): Member[] {
  const choices = members.flatMap((member) =>
    member.offers.flatMap(({ trigger }): Choice[] => {
      if (trigger.counting === "keda" || !meetsConditions(trigger, request)) return [];
      // KEDA's rule gives a request for 13 to a pool for 131.0, whose Nodes can never run it.
      const byKeda = kedaClaims(trigger, request) && versionFits(trigger.browserVersion, request.version);
      const isAllowed = mightRun(trigger, request, member.platform ?? request.platform);
      return byKeda || isAllowed ? [{ member, trigger, isSure: false, byKeda }] : [];
    })
  );
  const pools = [...new Set(ranked(choices).map(({ member }) => member))];
  const free = pools.findIndex(({ trialAt, health }) =>
    trialAt <= now + FIRST_TRIAL && health.state !== "late"
  );
  return free < 0 ? pools : pools.slice(0, free + 1);
}
