import { listed, plural } from "../../base/text.ts";
import type { Finding } from "../../diagnosis/finding.ts";
import { type Effect, FINDING_TYPES } from "../../diagnosis/types.ts";
import type { Status } from "../status.ts";
import { type Html, html } from "./html.ts";

/** Findings of one type beyond these are folded away, so that a flood of one kind hides no other. */
const SHOWN = 3;
const EFFECTS: Record<Effect, string> = { blocks: "Blocks tests", wastes: "Wastes money" };

/** A finding, with its Grid where there are several. */
interface Located extends Finding {
  readonly grid?: string;
}

/** All findings by type, those that block tests first. */
export function findingsSection(status: Status): Html {
  const { grids } = status;
  const all: Located[] = [
    ...status.findings,
    ...grids.flatMap(({ grid, findings }) =>
      findings.map((each) => grids.length > 1 ? { ...each, grid } : each)
    ),
  ];
  const groups = Object.keys(EFFECTS).flatMap((effect) =>
    Object.keys(FINDING_TYPES).map((type) =>
      all.filter((each) => each.effect === effect && each.type === type)
    )
  ).filter((group) => group.length > 0);
  return html`
    <section id="findings"><h2>Findings</h2>${groups.length > 0
      ? groups.map(card)
      : noFindings(status)}</section>
  `;
}

/** The lack of findings is good news only where the scaler could look. */
function noFindings({ grids }: Status): Html {
  const triggers = grids.flatMap(({ triggers }) => triggers);
  if (!triggers.some(({ polling }) => polling)) {
    return html`
      <p
        class="card">No trigger is polling this scaler. Check that each has the type <code>external</code>, and that
      its <code>scalerAddress</code> leads here.</p>
    `;
  }
  if (grids.some(({ warmingUp }) => warmingUp)) {
    return html`<p class="card">None so far. The scaler is still learning which triggers there are.</p>`;
  }
  if (triggers.some(({ polling, error }) => polling && error)) {
    return html`<p class="card blocks">Some polls fail. The errors are below.</p>`;
  }
  if (grids.some(({ unclaimed }) => unclaimed)) {
    return html`<p class="card">None so far. Some requests are unclaimed, and will show here if that lasts.</p>`;
  }
  return html`<p class="card sound">None. The scaler sees nothing that blocks tests or wastes money.</p>`;
}

function card(findings: Located[]): Html {
  const { type, effect } = findings[0]!;
  const rest = findings.slice(SHOWN);
  return html`
    <article class="card ${effect}" data-key="${effect} ${type}">
      <h3>${FINDING_TYPES[type].heading} <span class="badge">${EFFECTS[effect]}</span></h3>
      ${findings.slice(0, SHOWN).map(item)}
      ${rest.length > 0 &&
        html`<details data-key="more ${effect} ${type}"><summary>${rest.length} more</summary>${
          rest.values().map(item)
        }</details>`}
    </article>
  `;
}

function item({ type, count, subject, problem, fix, triggers, grid }: Located): Html {
  const unnamed = triggers.filter((name) => !`${subject} ${problem}`.includes(name));
  return html`
    <div class="finding">
      <p><b>${subject}</b> <span class="dim">${[
        plural(count, FINDING_TYPES[type].unit),
        listed(unnamed),
        grid,
      ].filter((part) => part).join(" · ")}</span></p>
      <dl>
        <dt>Why</dt>
        <dd>${problem}</dd>
        <dt>Fix</dt>
        <dd>${fix}</dd>
      </dl>
    </div>
  `;
}
