// What to do about a request that no pool can run. No remedy takes anything away from a pool, for other tests may
// depend on all that it offers today.
import { printable } from "../../base/text.ts";
import { type Capabilities, DOWNLOADS, sameIgnoringCase } from "../../counting/match/capabilities.ts";
import { kedaClaims } from "../../counting/match/keda_rule.ts";
import { gridPlatform } from "../../counting/match/platforms.ts";
import { browserAgrees, namesBrowser } from "../../counting/match/trigger_words.ts";
import { COUNT_AS_FLEET, type Edit, editing } from "../edits.ts";
import type { Remedy } from "../words/remedies.ts";
import { allows, contradictions, type Gap } from "./nearest.ts";
import { offersOwnNodes, type Scene } from "./scene.ts";

/** What tests ask for by mistake, and the name that Nodes register. */
const MISNOMERS = new Map([
  ["msedge", "MicrosoftEdge"],
  ["edge", "MicrosoftEdge"],
  ["googlechrome", "chrome"],
]);

export function remediesFor(request: Capabilities, gap: Gap, scene: Scene): Remedy[] {
  return forTests(request, scene) ?? forDownloads(request, gap) ?? forNodes(request, gap) ??
    anotherPool(scene);
}

function forTests(request: Capabilities, { triggers }: Scene): Remedy[] | undefined {
  if (request.empty) return [{ is: "send-w3c" }];
  if (sameIgnoringCase(request.version, "latest")) return [{ is: "no-latest" }];
  if (request.app || request.name === "") return undefined;
  const meant = { ...request, name: MISNOMERS.get(request.name.toLowerCase()) ?? request.name };
  const names = triggers.filter(({ trigger }) => namesBrowser(trigger, meant)).flatMap((
    { trigger, offer, plan },
  ) =>
    (plan.past.seen ?? offer).stereotypes.filter((it) => browserAgrees(trigger, it)).map(({ name }) => name)
  );
  if (names.length === 0 || names.includes(request.name)) return undefined;
  return [{ is: "ask-for", name: printable(names[0]!) }];
}

/** A pool that manages downloads still runs every other test. */
function forDownloads(
  request: Capabilities,
  { named: { trigger }, stereotype, keys }: Gap,
): Remedy[] | undefined {
  if (keys.join() !== DOWNLOADS || !request.downloads) return undefined;
  const edits: Edit[] = trigger.downloads
    ? []
    : [{ in: "metadata", key: "enableManagedDownloads", value: "true" }];
  if (trigger.counting === "keda" && !kedaClaims({ ...trigger, downloads: true }, request)) {
    edits.push(COUNT_AS_FLEET);
  }
  const ofNodes: Remedy[] = stereotype.downloads ? [] : [{ is: "manage-downloads" }];
  return edits.length > 0 ? [...ofNodes, editing(...edits)] : ofNodes;
}

/** The pool's own pods register less than they could, or something else than their trigger says. */
function forNodes(request: Capabilities, { named, stereotype, keys }: Gap): Remedy[] | undefined {
  const { trigger } = named;
  const isMeant = allows(trigger, request) && (trigger.counting === "fleet" || kedaClaims(trigger, request));
  if (!isMeant || !offersOwnNodes(named)) return undefined;
  const broken = contradictions(trigger, stereotype);
  if (keys.every((key) => broken.includes(key))) return [{ is: "register-as-trigger" }];
  // A Linux slot runs all that an `any` slot does.
  const isAny = gridPlatform(stereotype.platform)?.name === "any";
  return isAny && keys.join() === "platformName" ? [{ is: "register-linux" }] : undefined;
}

/** A running scaler knows only the triggers that call it, so the pool that it misses may well exist. */
function anotherPool({ watched }: Scene): Remedy[] {
  if (watched?.badTriggers.length) return [{ is: "mend-triggers", names: watched.badTriggers }];
  return watched ? [{ is: "find-pool" }, { is: "add-pool" }] : [{ is: "add-pool" }];
}
