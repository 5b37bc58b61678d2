import type { Capabilities } from "../../counting/capabilities.ts";
import { type Demand, demandOf } from "../../counting/demand.ts";
import type { Finding } from "../../counting/finding.ts";
import { requestsOf, type Snapshot } from "../../counting/snapshot.ts";
import { listed, plural, table } from "../../base/text.ts";
import { sharedRequests, unclaimedRequests, uncountedNodes, unrunnableRequests } from "./grid_checks.ts";
import type { Trigger } from "./trigger.ts";
import {
  authenticationFaults,
  capacityFaults,
  type Fault,
  spellingFaults,
  strategyFaults,
  unknownValues,
} from "./trigger_checks.ts";

/** What `explain` found on one Grid. This is also the shape of its JSON. */
export interface Report {
  readonly grid: string;
  readonly nodes: number;
  readonly queued: number;
  readonly unreadable: number;
  /** A trigger with `unknown` keys has no numbers. */
  readonly triggers: ({ name: string; unknown?: string[] } & Partial<Demand>)[];
  readonly findings: ({ type: keyof typeof CHECKS } & Finding)[];
}

type Check = (triggers: Trigger[], snapshot: Snapshot) => Iterable<Finding>;

/** Each type of finding: what it counts, its heading, and how it is found. */
const CHECKS = {
  "unclaimed": ["request", "No trigger claims these requests", ofKnown(unclaimedRequests)],
  "claimed-twice": ["request", "Several triggers claim these requests", ofKnown(sharedRequests)],
  "will-not-run": [
    "request",
    "The Grid will not run these requests on the pool that claims them",
    ofKnown(unrunnableRequests),
  ],
  "uncounted-nodes": [
    "Node",
    "No trigger counts these busy Nodes, so they may be scaled away",
    ofKnown(uncountedNodes),
  ],
  "strategy": ["trigger", "The metric does not suit the scaling strategy", ofKnown(ofEach(strategyFaults))],
  "node-max-sessions": [
    "trigger",
    "nodeMaxSessions gives a wrong number of Nodes",
    ofKnown(ofEach(capacityFaults)),
  ],
  "misspelt-key": ["trigger", "These keys look misspelt", ofEach(spellingFaults)],
  "authentication-ref": [
    "trigger",
    "Credentials are left in an authenticationRef",
    ofEach(authenticationFaults),
  ],
  "unknown-value": ["trigger", "These values are known only in the cluster", ofEach(unknownValues)],
} satisfies Record<string, [string, string, Check]>;

const SHOWN_OF_A_TYPE = 8;

export function reportOn(grid: string, triggers: Trigger[], read: Snapshot): Report {
  // The checks look at every request many times over.
  const snapshot = { ...read, queue: [...requestsOf(read)], crowds: [] };
  return {
    grid,
    nodes: snapshot.nodes.length,
    queued: total(snapshot.queue),
    unreadable: snapshot.skipped,
    triggers: triggers.map(({ name, unknown, matcher }) =>
      unknown.length > 0 ? { name, unknown } : { name, ...demandOf(read, matcher) }
    ),
    findings: Object.entries(CHECKS).flatMap(([type, [, , check]]) =>
      merged(check(triggers, snapshot)).map((finding) => ({ type: type as keyof typeof CHECKS, ...finding }))
    ),
  };
}

export function formatReport({ grid, nodes, queued, unreadable, triggers, findings }: Report): string {
  const skipped = unreadable > 0 ? ` (and ${unreadable} that cannot be read)` : "";
  const rows = triggers.map(({ name, claimed, placed, newNodes, ongoing, metric, active }) => [
    name,
    ...[claimed, placed, newNodes, ongoing, metric].map((number) => String(number ?? "?")),
    active === undefined ? "?" : active ? "yes" : "no",
  ]);
  return [
    `${grid}: ${plural(nodes, "Node")}, ${plural(queued, "queued request")}${skipped}`,
    "",
    ...table([["TRIGGER", "CLAIMED", "PLACED", "NEW NODES", "ONGOING", "METRIC", "ACTIVE"], ...rows]),
    ...findings.length === 0 ? ["", "No findings."] : [],
    ...[...Map.groupBy(findings, ({ type }) => type)].flatMap(([type, group]) => formatGroup(type, group)),
  ].join("\n");
}

function formatGroup(type: keyof typeof CHECKS, findings: Finding[]): string[] {
  const [unit, heading] = CHECKS[type];
  const hidden = findings.slice(SHOWN_OF_A_TYPE);
  return [
    "",
    `${heading}:`,
    ...findings.slice(0, SHOWN_OF_A_TYPE).flatMap(({ count, subject, problem, fix }) => [
      `  ${plural(count, unit)}: ${subject}`,
      `    Why: ${problem}`,
      `    Fix: ${fix}`,
    ]),
    ...hidden.length > 0 ? [`  and ${plural(total(hidden), `more ${unit}`)}; --json lists them all`] : [],
  ];
}

/** A check of single triggers. Those with the same fault make one finding. */
function ofEach(faults: (trigger: Trigger, snapshot: Snapshot) => Iterable<Fault>): Check {
  return (triggers, snapshot) => {
    const all = triggers.flatMap((trigger) =>
      [...faults(trigger, snapshot)].map((fault) => ({ ...fault, trigger }))
    );
    return Map.groupBy(all, ({ problem }) => problem).values().map((group) => {
      const names = group.map(({ trigger }) => trigger.name);
      return {
        count: names.length,
        subject: listed(names),
        problem: group[0]!.problem,
        fix: group[0]!.fix,
        triggers: names,
      };
    });
  };
}

/** Keeps a check from judging a trigger with unknown values, or what such a trigger may be the one to count. */
function ofKnown(check: Check): Check {
  return (triggers, snapshot) => {
    const known = triggers.filter(({ unknown }) => unknown.length === 0);
    const others = triggers.filter(({ unknown }) => unknown.length > 0);
    const certain = (theirs: Capabilities): boolean =>
      others.every(({ unknown, matcher }) =>
        !unknown.includes("browserName") && matcher.slotDifferences(theirs).includes("browserName")
      );
    return known.length === 0 ? [] : check(known, {
      ...snapshot,
      queue: snapshot.queue.filter(certain),
      nodes: snapshot.nodes.filter(({ slots }) => slots.every(({ stereotype }) => certain(stereotype))),
    });
  };
}

/** Adds up findings that read the same, the largest first. */
function merged(findings: Iterable<Finding>): Finding[] {
  return [...Map.groupBy(findings, ({ subject, problem }) => `${subject}\n${problem}`).values()]
    .map((group) => ({ ...group[0]!, count: total(group) }))
    .sort((a, b) => b.count - a.count);
}

function total(counted: readonly { count: number }[]): number {
  return counted.reduce((sum, { count }) => sum + count, 0);
}
