import { plural } from "../../base/text.ts";
import { duration } from "../../diagnosis/wording.ts";
import { WAIT_BUCKETS } from "../../usage/account.ts";
import type { LastHour } from "../../usage/last_hour.ts";
import { type Html, html } from "./html.ts";

/** The waits, the idle time and so many of the tags that used most, each on a line. */
export function lastHourLines(lastHour: LastHour, tagsShown: number): Html[] {
  const { tests, abandoned, medianWaitSeconds, p95WaitSeconds, idleShare, tags } = lastHour;
  const top = tags.slice(0, tagsShown).map(({ tag, share }, i) => [i > 0 && ", ", tag, " ", percent(share)]);
  const counts = [tests > 0 && plural(tests, "test"), abandoned > 0 && `${abandoned} abandoned`].filter(
    Boolean,
  );
  return [
    tests > 0 && ["Median wait ", wait(medianWaitSeconds!), ", p95 ", wait(p95WaitSeconds!)],
    counts.length > 0 && counts.join(", "),
    idleShare !== undefined && ["Idle for ", percent(idleShare), " of Node time"],
    top.length > 0 && top,
  ].filter(Boolean).map((line) => html`<small>${line}</small>`);
}

/** Within the histogram's first and last bucket, nothing more is known of a wait. */
function wait(seconds: number): Html {
  const [shortest, longest] = [WAIT_BUCKETS[0]!, WAIT_BUCKETS.at(-2)!];
  const sign = seconds <= shortest ? "≤" : seconds >= longest ? "≥" : "";
  return html`<b>${sign}${duration(Math.max(seconds, shortest) * 1000)}</b>`;
}

function percent(share: number): Html {
  return html`<b>${Math.round(share * 100)}%</b>`;
}
