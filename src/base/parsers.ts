// Parsers of the text in settings and trigger metadata. Their errors complete a sentence that starts with a name.
import { ScalerError, within } from "./errors.ts";
import { quoteInput } from "./text.ts";

export type Parser<T> = (text: string) => T;

/** Trims the text, and parses it unless that leaves nothing. An error gets `name` in front. */
export function parseNamed<T>(name: string, text: string | undefined, parse: Parser<T>): T | undefined {
  const trimmed = text?.trim();
  try {
    return trimmed ? parse(trimmed) : undefined;
  } catch (error) {
    throw within(name, error);
  }
}

export function mustBe(rule: string, text: string): ScalerError {
  return new ScalerError("invalid", `must be ${rule}, not ${quoteInput(text)}`);
}

export const TRUE = /^(?:1|t|true)$/i;

export function boolean(text: string): boolean {
  if (TRUE.test(text)) return true;
  if (/^(?:0|f|false)$/i.test(text)) return false;
  throw mustBe("true or false", text);
}

export function integer(text: string): number {
  if (!/^[+-]?\d{1,19}$/.test(text)) throw mustBe("a whole number", text);
  return Number(text);
}

/** Entries between commas or spaces. */
export function list(text: string): string[] {
  return text.split(/[\s,]+/).filter((entry) => entry !== "");
}

export function oneOf<const Choice extends string>(choices: readonly Choice[]): Parser<Choice> {
  return (text) => {
    const choice = choices.find((each) => each === text.toLowerCase());
    if (choice === undefined) throw mustBe(`one of ${choices.join(", ")}`, text);
    return choice;
  };
}

/** Refuses text of more than `limit` characters, and parses the rest. */
export function atMost<T>(limit: number, parse: Parser<T>): Parser<T> {
  return (text) => {
    if (text.length > limit) {
      throw new ScalerError("limit", `is longer than the limit of ${limit} characters`);
    }
    return parse(text);
  };
}

const MILLISECONDS = { ns: 1e-6, us: 1e-3, "µs": 1e-3, "μs": 1e-3, ms: 1, s: 1000, m: 60_000, h: 3_600_000 };
const DURATION_PART = /(\d+(?:\.\d*)?|\.\d+) ?(ns|[uµμ]s|ms|s|m|h) ?/gy;

/** Milliseconds, from a Go duration or a bare number of them. */
export function duration(text: string): number {
  const spelled = text.toLowerCase().replace(/^\+/, "").replace(/^\d+$/, "$&ms");
  const parts = [...spelled.matchAll(DURATION_PART)];
  let total = 0;
  for (const [, amount, unit] of parts) {
    total += Number(amount) * MILLISECONDS[unit as keyof typeof MILLISECONDS];
  }
  if (parts.length === 0 || parts.map(([part]) => part).join("") !== spelled) {
    throw mustBe("a duration such as 500ms, 1.5s or 1m30s", text);
  }
  if (total > 24 * MILLISECONDS.h) throw mustBe("at most 24h", text);
  return Math.round(total);
}

export function positiveDuration(text: string): number {
  const milliseconds = duration(text);
  if (milliseconds === 0) throw mustBe("at least 1ms", text);
  return milliseconds;
}
