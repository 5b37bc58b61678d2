import { KIB } from "../base/limits.ts";
import type { Capabilities } from "./capabilities.ts";

/** Queued requests that matching cannot tell apart. */
export interface Queued extends Capabilities {
  count: number;
}

const PAGE = 8 * KIB;
const encoder = new TextEncoder();
const decoder = new TextDecoder();

/**
 * Many requests with one name, version, platform and downloads flag, which differ in a further key such as a
 * build number. Most triggers need only their number. Their keys are kept outside V8's heap, where they can be
 * freed at once: as objects, they and their garbage would take three times the memory.
 */
export class Crowd {
  /** The first of them, with the number of all. */
  readonly sample: Queued;
  readonly #pages: Uint8Array<ArrayBuffer>[] = [];
  #text = "";

  constructor(first: Capabilities) {
    this.sample = { ...first, count: 0 };
  }

  add(members: string): void {
    this.sample.count++;
    this.#text += `${members}\0`;
    if (this.#text.length < PAGE) return;
    this.#pages.push(encoder.encode(this.#text));
    this.#text = "";
  }

  *[Symbol.iterator](): Generator<Queued> {
    const { name, version, platform, downloads } = this.sample;
    for (const page of [...this.#pages, encoder.encode(this.#text)]) {
      for (const members of decoder.decode(page).split("\0").slice(0, -1)) {
        yield { members, name, version, platform, downloads, count: 1 };
      }
    }
  }

  release(): void {
    for (const page of this.#pages.splice(0)) page.buffer.transfer(0);
  }
}
