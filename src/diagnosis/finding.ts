// The edge of the diagnosis: the one place where a symptom becomes words.
import { listed, printable } from "../base/text.ts";
import type { Edit } from "./edits.ts";
import { countOf, type Symptom } from "./symptom.ts";
import { type Effect, FINDING_TYPES, type FindingType } from "./types.ts";
import {
  describeDifferences,
  describeKinds,
  type Difference,
  differencesOf,
  hidesValues,
} from "./wording.ts";
import { CLUSTER_EVIDENCE } from "./words/cluster_evidence.ts";
import { GRID_EVIDENCE } from "./words/grid_evidence.ts";
import { cautionsFor, OF_STRAYS, REMEDIES, type Remedy, type Risk } from "./words/remedies.ts";
import { say } from "./words/table.ts";

const EVIDENCE = { ...GRID_EVIDENCE, ...CLUSTER_EVIDENCE };

/** A symptom in words, as the log, the page and JSON show it. All text is printable, and holds no secret. */
export interface Finding {
  readonly type: FindingType;
  readonly effect: Effect;
  /** How many requests, Nodes or triggers it affects. Its type says which. */
  readonly count: number;
  /** What they are. */
  readonly subject: string;
  /** What was seen, and then what that may mean. */
  readonly problem: string;
  readonly fix: string;
  /** The section of the manual that explains it. */
  readonly docs?: string;
  readonly triggers: string[];
  /** The browser of the requests or Nodes that it is about. */
  readonly browser?: string;
  /** The requests are not the pool's: `triggers` only names the pool that comes nearest to them. */
  readonly stray?: true;
  readonly differences?: Difference[];
  /** The changes that `fix` asks for in each of `triggers`, if it edits them. */
  readonly edits?: Edit[];
}

/**
 * @param shownKey The one capability whose values are known to be no secret.
 * @param risks How an edit of these pools could end running tests, if their manifests are known.
 */
export function worded(symptom: Symptom, shownKey?: string, risks?: Risk[]): Finding {
  const { type, effect = FINDING_TYPES[type].effect, triggers, about, evidence, remedies } = symptom;
  const isRequest = FINDING_TYPES[type].unit === "request";
  // Where values are hidden, the first thing to do is to find out what they are.
  const query: Remedy[] = about && isRequest && hidesValues(about, shownKey) ? [{ is: "read-queue" }] : [];
  const steps = [...query, ...remedies].map((remedy) => say(REMEDIES, remedy));
  const edits = remedies.flatMap((remedy) => "edits" in remedy ? remedy.edits : []);
  const differences = about ? differencesOf(about, shownKey) : [];
  const here = isRequest ? "in the request" : "on the Node";
  return {
    type,
    effect,
    count: countOf(symptom),
    subject: subjectOf(symptom, shownKey),
    problem: [say(EVIDENCE, evidence), ...describeDifferences(differences, here, about?.where)].join(" "),
    fix: [...steps, ...cautionsFor(remedies, risks)].join(" "),
    docs: `docs/troubleshooting.md#${type}`,
    triggers,
    ...about && { browser: printable(about.kinds[0]!.name) },
    ...remedies.some(({ is }) => is in OF_STRAYS) && { stray: true },
    ...differences.length > 0 && { differences },
    ...edits.length > 0 && { edits },
  };
}

function subjectOf({ type, triggers, about, pods }: Symptom, shownKey?: string): string {
  if (about) return describeKinds(about, shownKey);
  if (triggers.length === 0) return "other kinds of request";
  const lead = { request: "waiting for ", Node: "in the pool ", trigger: "" }[FINDING_TYPES[type].unit];
  return `${pods ? `${listed(pods)}, ` : ""}${lead}${listed(triggers)}`;
}
