/** An iterator's items are made only as the page is sent, so that a long table is never held whole. */
export type Content = Html | string | number | false | undefined | readonly Content[] | IteratorObject<Html>;

/** Text that is HTML already. Only {@link html} makes it, so all other text is escaped. */
class Html {
  readonly #parts: (string | IteratorObject<Html>)[] = [];

  constructor(markup: string[], values: Content[]) {
    markup.forEach((text, i) => {
      this.#push(text);
      this.#add(values[i]);
    });
  }

  /** The text, which can be read once. */
  *pieces(): Generator<string> {
    for (const part of this.#parts) {
      if (typeof part === "string") yield part;
      else for (const item of part) yield* item.pieces();
    }
  }

  #add(content: Content): void {
    if (content === false || content === undefined) return;
    if (typeof content !== "object") this.#push(escaped(String(content)));
    else if (content instanceof Html) content.#parts.forEach((part) => this.#push(part));
    else if ("next" in content) this.#push(content);
    else content.forEach((each) => this.#add(each));
  }

  #push(part: string | IteratorObject<Html>): void {
    const last = this.#parts.length - 1;
    if (typeof part === "string" && typeof this.#parts[last] === "string") this.#parts[last] += part;
    else this.#parts.push(part);
  }
}
export type { Html };

/** Each template without the source's indentation, which would be a good part of a large page. */
const unindented = new WeakMap<TemplateStringsArray, string[]>();

/** Fills a template. Values are safe between tags and inside quoted attributes; `false` and `undefined` are nothing. */
export function html(template: TemplateStringsArray, ...values: Content[]): Html {
  const unindent = (): string[] => template.map((text) => text.replace(/\n\s+/g, "\n"));
  return new Html(unindented.getOrInsertComputed(template, unindent), values);
}

function escaped(text: string): string {
  return text.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}
