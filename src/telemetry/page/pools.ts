// The table of pools, with a row for each trigger.
import { listed } from "../../base/text.ts";
import { duration } from "../../diagnosis/wording.ts";
import type { Counts, TriggerStatus } from "../status.ts";
import { chart, LEGEND } from "./chart.ts";
import { idOf } from "./findings.ts";
import { type Content, type Html, html } from "./html.ts";
import { lastHourLines } from "./last_hour.ts";

const TAGS_SHOWN = 3;
/** The badge of each way in which a pool can be marked. */
const BADGES = {
  blocks: "See finding",
  wastes: "See finding",
  noted: "See note",
  late: "Late",
  mending: "Mending",
};
export type Marks = Map<string, keyof typeof BADGES>;

/** Each column of numbers: its heading, what it means, and its number with remarks. */
const COLUMNS: [string, string, (counts: Counts) => [number, ...(string | false)[]]][] = [
  ["Waiting", "Queued requests that are this pool's", (c) => [c.claimed, time("for", c.waitingSeconds)]],
  ["In use", "Nodes with a session", (c) => [c.nodes.busy]],
  ["Idle", "Nodes that are up and have no session", ({ spare, nodes: { idle, draining, down } }) => [
    idle,
    spare > 0 && `${spare} wanted`,
    draining > 0 && `+${draining} draining`,
    down > 0 && `+${down} down`,
  ]],
  ["New Nodes", "Nodes to start", (c) => [c.newNodes, c.newNodes > 0 && time("take", c.arrivalSeconds)]],
  ["Metric", "The number that this scaler gives KEDA", ({ metric, active, counting, fleetMetric }) => [
    metric,
    metric > 0 && !active && "inactive",
    counting === "keda" && `fleet: ${fleetMetric}`,
  ]],
  ["KEDA's number", "What KEDA's built-in scaler would count", (c) => [c.kedaMetric]],
];
/** The first columns are the pool's, and not the trigger's. */
const OF_POOL = 4;

export function table(triggers: TriggerStatus[], marks: Marks, asOf: string): Html {
  const since = (time: string): string => duration(Date.parse(asOf) - Date.parse(time));
  const rows = triggers.values().map((trigger, i) => {
    const { name, namespace, resource, metricName, offer, requires, history, lastHour, lastPoll } = trigger;
    const [mark, isFirst] = [marks.get(name), triggers[i - 1]?.name !== name];
    const badge = mark &&
      html`<span class="badge">${time("Late for", trigger.lateSeconds) || BADGES[mark]}</span>`;
    const remarks = small([
      isFirst ? offer : metricName,
      requires.length > 0 && `Requires ${listed(requires)}`,
    ]);
    return html`
      <tr class="${mark}" id="${idOf(isFirst ? name : `${name} ${i}`)}" data-key="${name} ${metricName}">
        <th scope="row">
          <span class="dim">${namespace}/</span>${resource} ${badge}${isFirst &&
            healthLine(trigger, since)}${remarks}
        </th>
        ${cells(trigger)}
        <td class="chart">${history && isFirst && chart(history.toJSON())}</td>
        <td class="usage">${lastHour && isFirst && lastHourLines(lastHour.toJSON(), TAGS_SHOWN)}</td>
        <td class="poll">${since(lastPoll)} ago</td>
      </tr>
    `;
  });
  return html`
    <table>
      <thead>
        <tr>
          <th>Pool, and what it offers</th>
          ${COLUMNS.map(([heading, meaning]) => html`<th class="number" title="${meaning}">${heading}</th>`)}
          <th class="chart">Last hour ${LEGEND}</th>
          <th class="usage" title="Waits are estimates. p95 is what 95% of the tests waited at most.">Waits and use, last hour</th>
          <th class="poll">Last poll</th>
        </tr>
      </thead>
      <tbody>${rows}</tbody>
    </table>
  `;
}

/** A sound pool has stand-ins too, while it is at its `maxNodes`. */
function healthLine(trigger: TriggerStatus, since: (time: string) => string): Content {
  const { health = "sound", healthSince, lastDelivery, standIns = [] } = trigger;
  const state = health === "sound" ? [] : [
    `${BADGES[health]} since ${healthSince!.slice(11, 16)} UTC.`,
    lastDelivery ? `Its last Node came ${since(lastDelivery)} ago.` : "No Node has been seen to come.",
  ];
  const sentences = [...state, ...standIns.length > 0 ? [`Standing in: ${listed(standIns)}.`] : []];
  return sentences.length > 0 && html`<small class="health">${sentences.join(" ")}</small>`;
}

function cells(trigger: TriggerStatus): Content {
  const { polling, error, metric, hasParts } = trigger;
  const note = (words: string, span: number): Html =>
    html`<td class="note dim" colspan="${span}">${words}</td>`;
  if (!polling) return note("Has stopped polling: paused, deleted, or sent elsewhere", COLUMNS.length);
  if (metric === undefined) return note(error ?? "No numbers until its next answer", COLUMNS.length);
  const skipped = hasParts ? 0 : OF_POOL;
  const numbers = COLUMNS.slice(skipped).map(([heading, , cell]) => {
    const [count, ...remarks] = cell(trigger as Counts);
    const style = count === 0 ? "number zero" : "number";
    return html`<td class="${style}" data-label="${heading}">${count}${small(remarks)}</td>`;
  });
  return [skipped > 0 && note("Counted with the pool's other trigger", skipped), numbers];
}

function small(remarks: (string | false | undefined)[]): Content {
  return remarks.map((remark) => remark && html`<small>${remark}</small>`);
}

function time(lead: string, seconds: number | undefined): string | false {
  return !!seconds && `${lead} ${duration(seconds * 1000)}`;
}
