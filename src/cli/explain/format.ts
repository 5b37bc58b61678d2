// A report as text for a terminal.
import { plural, table } from "../../base/text.ts";
import type { Finding } from "../../diagnosis/finding.ts";
import { total } from "../../diagnosis/symptom.ts";
import { FINDING_TYPES } from "../../diagnosis/types.ts";
import type { Explanation, Findings, GridReport } from "./report.ts";

const COLUMNS = ["TRIGGER", "CLAIMED", "PLACED", "NEW NODES", "ONGOING", "METRIC", "ACTIVE", "KEDA"];
const EFFECTS = { blocks: "blocks tests", wastes: "wastes money" };
const SHOWN_OF_A_TYPE = 8;
const LESSER_OF_A_TYPE = 3;

/** What is wrong with the triggers comes first, for it may be the cause of what the Grid shows. */
export function formatExplanation({ grids, findings = [], ...lesser }: Explanation): string {
  return [
    ...findings.length > 0 ? ["In the triggers and the cluster:", ...formatFindings(findings), ""] : [],
    grids.map((report) => reportLines(report, findings.length === 0).join("\n")).join("\n\n") ||
    "No trigger has polled this scaler for a Grid.",
    ...formatLesser(lesser, "Ask again in a minute."),
  ].join("\n");
}

function reportLines(report: GridReport, isRestClear: boolean): string[] {
  const { triggers, findings } = report;
  const rows = triggers.map(({ name, claimed, placed, newNodes, ongoing, metric, active, kedaMetric }) =>
    [name, claimed, placed, newNodes, ongoing, metric, active, kedaMetric]
      .map((cell) => typeof cell === "boolean" ? cell ? "yes" : "no" : String(cell ?? "?"))
  );
  const builtIn = triggers.filter(({ builtIn }) => builtIn).length;
  const preview = `With the type selenium-grid (${plural(builtIn, "trigger")}), KEDA is the number today, ` +
    "and METRIC the one after migrating.";
  return [
    headline(report),
    "",
    ...table([COLUMNS, ...rows]),
    ...builtIn > 0 ? ["", preview] : [],
    ...findings.length > 0 ? formatFindings(findings) : noFindings(report, isRestClear),
    ...formatLesser(report, "A running scaler sees what lasts: ask it with --scaler."),
  ];
}

function headline({ grid, nodes, queued, unreadable }: GridReport): string {
  if (nodes === undefined || queued === undefined) return `${grid}: no current answer`;
  const skipped = unreadable ? ` (and ${unreadable} that cannot be read)` : "";
  return `${grid}: ${plural(nodes, "Node")}, ${plural(queued, "queued request")}${skipped}`;
}

function noFindings({ warmingUp, error }: GridReport, isRestClear: boolean): string[] {
  if (error) return ["", `Its last poll failed: ${error}`];
  if (warmingUp) return ["", "The scaler is warming up, and judges the Grid once all triggers have polled."];
  return isRestClear ? ["", "No findings."] : [];
}

function formatFindings(findings: Finding[]): string[] {
  const sorted = findings.toSorted((a, b) => a.effect.localeCompare(b.effect));
  const groups = Map.groupBy(
    sorted,
    ({ type, effect }) => `${FINDING_TYPES[type].heading} (${EFFECTS[effect]}):`,
  );
  return [...groups].flatMap(([heading, group]) => ["", heading, ...abridged(group, SHOWN_OF_A_TYPE)]);
}

/** What leaves the exit code alone. */
function formatLesser({ unsure = [], advice = [] }: Partial<Findings>, next: string): string[] {
  const section = (title: string, findings: Finding[]): string[] => {
    const groups = [...Map.groupBy(findings, ({ type }) => type).values()];
    return groups.length > 0
      ? ["", title, ...groups.flatMap((group) => abridged(group, LESSER_OF_A_TYPE))]
      : [];
  };
  return [
    ...section(`One snapshot cannot tell whether these are faults. ${next}`, unsure),
    ...section("Advice, which leaves the exit code alone:", advice),
  ];
}

/** The first few findings of one type, a line for the rest, and where the manual explains them. */
function abridged(findings: Finding[], shown: number): string[] {
  const [{ type, docs }, hidden] = [findings[0]!, total(findings.slice(shown))];
  const { unit } = FINDING_TYPES[type];
  return [
    ...findings.slice(0, shown).map(({ count, subject, problem, fix }) =>
      `  ${plural(count, unit)}: ${subject}\n    Why: ${problem}\n    Fix: ${fix}`
    ),
    ...hidden > 0 ? [`  and ${plural(hidden, `more ${unit}`)}; --json lists them all`] : [],
    ...docs ? [`  See ${docs}`] : [],
  ];
}
