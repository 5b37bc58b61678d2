import { KIB } from "../base/limits.ts";
import { type Capabilities, membersOf } from "../counting/capabilities.ts";

/** The plain text of an `se:` key's value, as it stands in the response: inside a string, and so escaped twice. */
const SE_VALUE = /(\\"se:\w+\\": ?\\")(?:[^"\\]+|\\\\u[\da-f]{4})+/g;
const MAX_ENTRIES = 128;
const MAX_LENGTH = 4 * KIB;

/**
 * Knows capabilities again by their raw text. The requests of one test run differ only in values such as
 * `se:name`, which matching ignores, so most of a long queue need not be parsed at all.
 */
export class Lookalikes<Kept extends Capabilities> {
  readonly #known = new Map<string, Kept>();

  /** @param quoted A whole string of the response, quotes included. */
  find(quoted: string): Kept | undefined {
    return this.#known.size > 0 && quoted.length <= MAX_LENGTH
      ? this.#known.get(masked(quoted, "a"))
      : undefined;
  }

  /** Notes that this text was read as `kept`. */
  learn(quoted: string, kept: Kept): void {
    if (this.#known.size >= MAX_ENTRIES || quoted.length > MAX_LENGTH) return;
    // The pattern knows no nesting, so it may have found a value that does matter. Then some mask changes the result.
    const same = (mask: string): boolean =>
      membersOf(JSON.parse(JSON.parse(masked(quoted, mask)))) === kept.members;
    // The copy lets go of the chunk that the text is a slice of.
    if (same("a") && same("b")) this.#known.set(structuredClone(masked(quoted, "a")), kept);
  }
}

function masked(quoted: string, mask: string): string {
  return quoted.replace(SE_VALUE, `$1${mask}`);
}
