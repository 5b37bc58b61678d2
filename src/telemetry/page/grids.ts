// Each Grid's section of the page: which pools it shows, and in which order.
import { listed, plural } from "../../base/text.ts";
import type { Verdict } from "../fleet_watch.ts";
import type { GridStatus, Status, TriggerStatus, Usage } from "../status.ts";
import { type Content, type Html, html } from "./html.ts";
import { lastHourLines } from "./last_hour.ts";
import { type Marks, table } from "./pools.ts";

/** Minutes without a request or a Node after which a pool is folded away. Rows would jump about if it were at once. */
const QUIET_AFTER = 10;
/** A list this short is shown whole. */
const FEW = 5;
/** The marks of pools in trouble, in the order in which their rows come. */
const GRAVEST_FIRST = ["blocks", "late", "wastes", "mending", "noted"] as const;

export function gridSections({ grids, badTriggers, findings, time }: Status): Content {
  const bad = table(badTriggers, marksOf({ findings, notes: [] }, []), time);
  return [
    badTriggers.length > 0 &&
    html`<section class="grid"><h2>Triggers that cannot be read</h2>${bad}</section>`,
    grids.map((grid) => gridSection(grid, time)),
  ];
}

function gridSection(status: GridStatus, time: string): Html {
  const { grid, nodes, queued, unclaimed, lastHour, unowned, triggers } = status;
  const totals = plural(namesOf(triggers).length, "pool") +
    (nodes === undefined ? "" : ` · ${plural(nodes, "Node")} · ${queued} queued`) +
    (unclaimed ? ` · ${unclaimed} unclaimed` : "");
  // A finding gives the error once, so the pools that get it need no rows.
  const { failed = [], others = [] } = Object.groupBy(
    triggers,
    ({ error, polling }) => error && polling ? "failed" : "others",
  );
  return html`
    <section class="grid" data-key="${grid}">
      <header><h2>${grid}</h2><p class="dim">${totals}</p></header>
      ${lastHour && summary("Last hour:", lastHourLines(lastHour.toJSON(), Infinity))}
      ${failed.length > 0 &&
        html`<p class="card blocks">There are no numbers for ${listed(namesOf(failed))}.</p>`}
      ${tables(status, others, time)}
      ${unowned && unownedSummary(unowned)}
    </section>
  `;
}

function unownedSummary({ nodes, lastHour }: Usage): Content {
  const count = Object.values(nodes).reduce((sum, each) => sum + each);
  const lines = lastHourLines(lastHour.toJSON(), Infinity);
  return summary(`In no pool: ${plural(count, "Node")}, ${nodes.busy} in use. Last hour:`, lines);
}

function summary(lead: string, lines: Html[]): Content {
  return lines.length > 0 && html`<p class="summary dim">${lead}${lines}</p>`;
}

/** The gravest mark of each pool that has one. The pool that is nearest to a stray request is not at fault. */
function marksOf({ findings, notes }: Verdict, triggers: TriggerStatus[]): Marks {
  const all = [
    ...findings.filter(({ stray }) => !stray),
    ...notes.map((note) => ({ ...note, effect: "noted" as const })),
    ...triggers.flatMap(({ name, health = "sound" }) =>
      health === "sound" ? [] : { effect: health, triggers: [name] }
    ),
  ];
  all.sort((a, b) => GRAVEST_FIRST.indexOf(b.effect) - GRAVEST_FIRST.indexOf(a.effect));
  return new Map(all.flatMap(({ effect, triggers }) => triggers.map((name) => [name, effect] as const)));
}

function tables(status: GridStatus, triggers: TriggerStatus[], time: string): Content {
  const marks = marksOf(status, triggers);
  const { plain = [], quiet = [], ...marked } = Object.groupBy(
    triggers,
    (trigger) => marks.get(trigger.name) ?? (triggers.length > FEW && isQuiet(trigger) ? "quiet" : "plain"),
  );
  const shown = [...GRAVEST_FIRST.flatMap((mark) => marked[mark] ?? []), ...plain];
  const fold = html`<summary data-key="quiet ${status.grid}">${
    plural(namesOf(quiet).length, "quiet pool")
  }</summary>`;
  return [
    shown.length > 0 && table(shown, marks, time),
    quiet.length > 0 && html`<details>${fold}${table(quiet, marks, time)}</details>`,
  ];
}

function isQuiet({ history, nodes }: TriggerStatus): boolean {
  if (nodes && nodes.draining + nodes.down > 0) return false;
  return Object.values(history?.toJSON() ?? {}).every((counts) => !counts.slice(-QUIET_AFTER).some(Boolean));
}

function namesOf(triggers: TriggerStatus[]): string[] {
  return [...new Set(triggers.map(({ name }) => name))];
}
