/** Escapes what a terminal, a log viewer or an Event would act on, and cuts the text to `max` characters. */
export function printable(text: string, max = 80): string {
  // The copy lets go of the original, which a slice would keep alive.
  const cut = text.length > max ? `${structuredClone(text.slice(0, max))}…` : text;
  return cut.replace(
    /[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}]/gu,
    (character) => `\\u${character.codePointAt(0)!.toString(16).padStart(4, "0")}`,
  );
}

/** Shows rejected input. It may be a misplaced URL, so whatever comes before an `@` is left out. */
export function quoteInput(text: string): string {
  const at = text.lastIndexOf("@");
  return `"${printable(at < 0 ? text : `…${text.slice(at)}`)}"`;
}

/** "1 request", "2 requests". */
export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** "a, b, c and 2 more". */
export function listed(names: string[]): string {
  const shown = names.length > 4 ? [...names.slice(0, 3), `${names.length - 3} more`] : names;
  return new Intl.ListFormat("en-GB").format(shown);
}

/** Lines of a table whose first column is text and whose others are aligned right. */
export function table(rows: string[][]): string[] {
  const widths = rows[0]!.map((_, column) => Math.max(...rows.map((row) => row[column]!.length)));
  return rows.map((row) =>
    row.map((cell, i) => i === 0 ? cell.padEnd(widths[i]!) : cell.padStart(widths[i]!)).join("  ")
  );
}

export function quotePath(path: string): string {
  return `"${printable(path, 400)}"`;
}

export function base64(text: string): string {
  return new TextEncoder().encode(text).toBase64();
}

/** An IPv6 address as a socket wants it. Any other host stays as it is. */
export function unbracketed(host: string): string {
  return host.replace(/^\[|\]$/g, "");
}
