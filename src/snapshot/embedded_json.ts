import { KIB, LIMITS } from "../base/limits.ts";
import { canMatter } from "../counting/match/capabilities.ts";
import { JsonScanner, type JsonVisitor } from "./json_scanner.ts";
import { UNMATCHABLE } from "../counting/match/values.ts";

/** Characters up to which a document is simply given to `JSON.parse`. */
const SMALL = 64 * KIB;
// What V8 takes for a token that is kept, and for a level of nesting that the scanner is inside.
const BYTES_PER_TOKEN = 64;
const BYTES_PER_LEVEL = 16;

/**
 * Reads the JSON that the Grid wraps in a string: a queued request, a stereotype or the capabilities of a session.
 * A large one, such as a request with a browser profile, is condensed while it arrives, so it is never in memory whole.
 */
export class EmbeddedJson {
  readonly #depth: number;
  readonly #vendorKey: string | undefined;
  #text = "";
  #large: { scanner: JsonScanner; condenser: Condenser } | undefined;
  #broken = false;

  /**
   * @param depth How deep the capabilities lie: 1 in `{…}`, and 3 in `[{"stereotype": {…}}]`.
   * @param vendorKey A key to keep of a large document, although no rule for matching reads it.
   */
  constructor(depth: number, vendorKey?: string) {
    this.#depth = depth;
    this.#vendorKey = vendorKey;
  }

  push(piece: string): void {
    this.#text += piece;
    if (!this.#large && this.#text.length <= SMALL) return;
    if (!this.#large) {
      const condenser = new Condenser(this.#depth, this.#vendorKey);
      this.#large = { scanner: new JsonScanner(condenser, LIMITS.request / BYTES_PER_LEVEL), condenser };
    }
    try {
      if (!this.#broken) this.#large.scanner.push(this.#text);
    } catch {
      this.#broken = true;
    }
    this.#text = "";
  }

  /** The value, or undefined if it cannot be read. The next `push` starts a new document. */
  end(): unknown {
    try {
      if (!this.#large) return JSON.parse(this.#text);
      this.#large.scanner.end();
      return this.#broken ? undefined : this.#large.condenser.value;
    } catch {
      return undefined;
    } finally {
      this.#text = "";
      this.#large = undefined;
      this.#broken = false;
    }
  }
}

type Container = unknown[] | Record<string, unknown>;

/**
 * Builds a large document's value from its tokens, but without its bulk. The value of a capability that no rule
 * reads, or that is longer than any trigger could require, is skipped and replaced by {@link UNMATCHABLE}.
 */
class Condenser implements JsonVisitor {
  value: unknown;
  #bytes = 0;
  readonly #capabilityDepth: number;
  readonly #vendorKey: string | undefined;
  readonly #open: Container[] = [];
  #depth = 0;
  #key = "";
  #text = "";
  #capability: string | undefined;
  /** The characters of the current capability's value so far. Written in a trigger, it would take no fewer. */
  #length = 0;
  #skipping = false;

  constructor(capabilityDepth: number, vendorKey: string | undefined) {
    this.#capabilityDepth = capabilityDepth;
    this.#vendorKey = vendorKey;
  }

  open(bracket: "{" | "["): void {
    this.#depth++;
    if (!this.#admit(1)) return;
    const container = bracket === "[" ? [] : Object.create(null);
    this.#add(container);
    this.#open.push(container);
  }

  close(): void {
    if (--this.#depth < this.#capabilityDepth) {
      this.#capability = undefined;
      this.#skipping = false;
    }
    if (!this.#skipping) this.#open.pop();
  }

  key(name: string): void {
    if (this.#depth === this.#capabilityDepth) {
      this.#length = 0;
      this.#skipping = false;
      // Keys that cannot matter are all stored under one, which is enough to show that the request is not empty.
      this.#capability = canMatter(name) || name === this.#vendorKey ? name : "se:";
      if (this.#capability !== name) return this.#skip();
      this.#charge(name.length);
    } else if (!this.#admit(name.length)) return;
    this.#key = name;
  }

  text(quoted: string, last: boolean): void {
    if (this.#skipping) return;
    const piece: string = JSON.parse(quoted);
    if (!this.#admit(piece.length)) return;
    this.#text += piece;
    if (!last) return;
    this.#add(this.#text);
    this.#text = "";
  }

  literal(value: number | boolean | null): void {
    if (this.#admit(1)) this.#add(value);
  }

  /** Counts the next token of a capability's value, and says whether that value is still short enough to keep. */
  #admit(characters: number): boolean {
    if (this.#skipping) return false;
    this.#length += characters;
    if (this.#capability !== undefined && this.#length > LIMITS.capabilities) this.#skip();
    else this.#charge(characters);
    return !this.#skipping;
  }

  /** Drops what has been built of the current capability's value, and ignores the rest of it. */
  #skip(): void {
    this.#skipping = true;
    this.#text = "";
    this.#open.length = this.#capabilityDepth;
    Object.assign(this.#open.at(-1)!, { [this.#capability!]: UNMATCHABLE });
  }

  #add(value: unknown): void {
    this.#charge(BYTES_PER_TOKEN);
    const parent = this.#open.at(-1);
    if (parent === undefined) this.value = value;
    else if (Array.isArray(parent)) parent.push(value);
    else parent[this.#key] = value;
  }

  #charge(bytes: number): void {
    this.#bytes += bytes;
    if (this.#bytes > LIMITS.request) throw new RangeError("too much to keep");
  }
}
