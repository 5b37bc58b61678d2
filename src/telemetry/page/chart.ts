import { type Line, MINUTES } from "../../usage/history.ts";
import { type Html, html } from "./html.ts";

type Counts = readonly (number | null)[];

export const LEGEND: Html = html`
  <span class="legend">
    <i class="in-use"></i>in use <i class="idle"></i>idle <i class="waiting"></i>waiting
  </span>
`;

/** A pool's last hour: its Nodes above a line, and its waiting requests below, on one scale. */
export function chart({ waiting, inUse, nodes }: Record<Line, Counts>): Html {
  const [above, below] = [peak(nodes), peak(waiting)];
  const box = above + below > 0 ? [0, -above, MINUTES, above + below] : [0, -1, MINUTES, 2];
  const shapes = { "idle": outline(nodes, -1), "in-use": outline(inUse, -1), "waiting": outline(waiting, 1) };
  const paths = Object.entries({ ...shapes, known: baseline(nodes) })
    .map(([name, data]) => data && html`<path class="${name}" d="${data}"></path>`);
  return html`
    <svg viewBox="${box.join(" ")}" preserveAspectRatio="none" role="img">
      <title>In the last hour, at most ${above} up, ${peak(inUse)} in use and ${below} waiting</title>
      ${paths}
    </svg>
    <small aria-hidden="true">${above > 0 && above}<b>${below > 0 && below}</b></small>
  `;
}

function peak(counts: Counts): number {
  return Math.max(...counts.map((count) => count ?? 0));
}

/** The steps of the minutes whose count is above zero. In SVG a `direction` of 1 is down. */
function outline(counts: Counts, direction: 1 | -1): string {
  let [data, height] = ["", 0];
  [...counts, 0].forEach((count, minute) => {
    if ((count ?? 0) === height) return;
    data += height === 0 ? `M${minute} 0` : `H${minute}`;
    height = count ?? 0;
    data += `V${direction * height}`;
  });
  return data;
}

/** A line along the minutes that are known, so that a gap does not look like a zero. */
function baseline(counts: Counts): string {
  let [data, wasKnown] = ["", false];
  [...counts, null].forEach((count, minute) => {
    if ((count !== null) !== wasKnown) data += wasKnown ? `H${minute}` : `M${minute} 0`;
    wasKnown = count !== null;
  });
  return data;
}
