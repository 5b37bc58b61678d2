import { plural } from "../../base/text.ts";
import type { Finding } from "../../diagnosis/finding.ts";
import { type Effect, FINDING_TYPES } from "../../diagnosis/types.ts";
import { SILENCE } from "../../fleet/poller.ts";
import type { Note } from "../notes.ts";
import type { Status } from "../status.ts";
import { type Content, type Html, html } from "./html.ts";

/** Items of one card beyond these are folded away, so that a flood of one kind hides no other. */
const SHOWN = 3;
const EFFECTS: Record<Effect, string> = { blocks: "Blocks tests", wastes: "Wastes money" };

/** All findings by type, those that block tests first, and then the notes. */
export function findingsSection(status: Status): Html {
  const { grids } = status;
  const located = grids.flatMap(({ grid, findings }) => findings.map((each) => ({ ...each, grid })));
  const all: Finding[] = [...status.findings, ...grids.length > 1 ? located : grids[0]?.findings ?? []];
  const cards = Object.entries(EFFECTS).flatMap(([effect, badge]) =>
    Object.entries(FINDING_TYPES).map(([type, { heading }]) => {
      const group = all.filter((each) => each.effect === effect && each.type === type);
      return card({ heading, style: effect, badge }, group, finding);
    })
  );
  const notes = grids.flatMap(({ notes }) => notes);
  cards.push(card({ heading: "To keep an eye on", style: "noted", badge: "Note" }, notes, note));
  const content = cards.some(Boolean) ? cards : noFindings(status);
  return html`<section id="findings"><h2>Findings</h2>${content}</section>`;
}

/** The id of a pool's row. */
export function idOf(name: string): string {
  return `of-${encodeURIComponent(name)}`;
}

function card<T>(words: Record<string, string>, items: T[], show: (item: T) => Html): Content {
  const [{ heading, style, badge }, rest] = [words, items.slice(SHOWN)];
  const more = html`<summary data-key="more ${style} ${heading}">${rest.length} more</summary>`;
  return items.length > 0 && html`
    <article class="card ${style}" data-key="${style} ${heading}">
      <h3>${heading} <span class="badge">${badge}</span></h3>
      ${items.slice(0, SHOWN).map(show)}
      ${rest.length > 0 && html`<details>${more}${rest.values().map(show)}</details>`}
    </article>
  `;
}

function finding(
  { type, count, subject, problem, fix, triggers, docs, grid }: Finding & { grid?: string },
): Html {
  // Pools that get an error from their Grid have no rows.
  const names = type.endsWith("-failing") ? [] : triggers;
  const { words, more } = withLinks(subject, names, `${type} ${subject}`);
  const amount = plural(count, FINDING_TYPES[type].unit) + (grid ? ` · ${grid}` : "");
  return html`
    <div class="finding">
      <p><b>${words}</b> <span class="dim">${amount}${more}</span></p>
      <dl>
        <dt>Why</dt>
        <dd>${withCode(problem)}</dd>
        <dt>Fix</dt>
        <dd>${withCode(fix)} ${docs && html`<span class="dim">See ${docs}.</span>`}</dd>
      </dl>
    </div>
  `;
}

function note({ text, triggers }: Note): Html {
  const { words, more } = withLinks(text, triggers, "note");
  return html`<p class="finding">${words}<span class="dim">${more}</span></p>`;
}

/** Makes the pools' names in the text links to their rows. `more` has the links of the first few that it lacks. */
function withLinks(text: string, names: string[], key: string): { words: Content; more: Content } {
  const link = (name: string): Html => html`<a href="#${idOf(name)}" data-key="${key} ${name}">${name}</a>`;
  const parts = text.split(/(,? )/);
  return {
    words: parts.map((part) => names.includes(part) ? link(part) : part),
    more: names.slice(0, SHOWN).filter((name) => !parts.includes(name)).map((name) => [" · ", link(name)]),
  };
}

/** Commands stand between backticks. */
function withCode(text: string): Content {
  return text.split(/`([^`]+)`/).map((part, i) => i % 2 === 1 ? html`<code>${part}</code>` : part);
}

/** The lack of findings is good news only where the scaler could look. */
function noFindings({ grids, uptimeSeconds }: Status): Html {
  const text = grids.length > 0
    ? "None. The scaler sees nothing that blocks tests or wastes money."
    : uptimeSeconds * 1000 < SILENCE
    ? "The scaler has just started, and waits for KEDA's first polls."
    : "No trigger is polling this scaler. Check that each has the type external, and the right scalerAddress.";
  return html`<p class="card ${grids.length > 0 && "sound"}">${text}</p>`;
}
