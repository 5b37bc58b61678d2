import type { Demand } from "../../counting/number.ts";
import { type Plan, plan } from "../../counting/plan.ts";
import type { Snapshot } from "../../counting/snapshot.ts";
import type { Finding as Typed } from "../../diagnosis/finding.ts";
import { unclaimedRequests } from "../../diagnosis/unclaimed.ts";
import { listed, plural, table } from "../../base/text.ts";
import type { Trigger } from "./trigger.ts";
import {
  authenticationFaults,
  type Fault,
  spellingFaults,
  strategyFaults,
  unknownValues,
} from "./trigger_checks.ts";

type Finding = Omit<Typed, "type" | "effect">;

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

type Check = (triggers: Trigger[], plan: Plan) => Iterable<Finding>;

/** Each type of finding: what it counts, its heading, and how it is found. */
const CHECKS = {
  "unclaimed": [
    "request",
    "No trigger claims these requests",
    (triggers, plan) =>
      triggers.some(({ unknown }) => unknown.length > 0)
        ? []
        : unclaimedRequests(plan, triggers.map(({ name }, i) => ({ name, plan: plan.pools[i]! }))),
  ],
  "strategy": ["trigger", "The metric does not suit the scaling strategy", ofEach(strategyFaults)],
  "misspelt-key": ["trigger", "These keys look misspelt", ofEach(spellingFaults)],
  "authentication-ref": [
    "trigger",
    "Credentials are left in an authenticationRef",
    ofEach(authenticationFaults),
  ],
  "unknown-value": ["trigger", "These values are known only in the cluster", ofEach(unknownValues)],
} satisfies Record<string, [string, string, Check]>;

const SHOWN_OF_A_TYPE = 8;

export function reportOn(grid: string, triggers: Trigger[], snapshot: Snapshot): Report {
  const members = triggers.map(({ pool }) => ({ pool, isNew: false, memory: {} }));
  const planned = plan(snapshot, { members, warmingUp: false, nodeIds: undefined }, 0);
  return {
    grid,
    nodes: snapshot.nodes.length,
    queued: snapshot.queue.length,
    unreadable: snapshot.skipped,
    triggers: triggers.map(({ name, unknown }, i) =>
      unknown.length > 0 ? { name, unknown } : { name, ...planned.pools[i]!.demand }
    ),
    findings: Object.entries(CHECKS).flatMap(([type, [, , check]]) =>
      merged(check(triggers, planned)).map((finding) => ({ type: type as keyof typeof CHECKS, ...finding }))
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
function ofEach(faults: (trigger: Trigger) => Iterable<Fault>): Check {
  return (triggers) => {
    const all = triggers.flatMap((trigger) => [...faults(trigger)].map((fault) => ({ ...fault, trigger })));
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

/** Adds up findings that read the same, the largest first. */
function merged(findings: Iterable<Finding>): Finding[] {
  return [...Map.groupBy(findings, ({ subject, problem }) => `${subject}\n${problem}`).values()]
    .map((group) => ({ ...group[0]!, count: total(group) }))
    .sort((a, b) => b.count - a.count);
}

function total(counted: readonly { count: number }[]): number {
  return counted.reduce((sum, { count }) => sum + count, 0);
}
