/** Escapes what a terminal, a log viewer or an Event would act on, and cuts the text to `max` characters. */
export function printable(text: string, max = 80): string {
  // The copy lets go of the original, which a slice would keep alive.
  const cut = text.length > max ? `${structuredClone(text.slice(0, max))}…` : text;
  return cut.replace(
    /[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}]/gu,
    (character) => `\\u${character.codePointAt(0)!.toString(16).padStart(4, "0")}`,
  );
}

/** What may come just before a secret, in text that was typed in the wrong place. */
const BEFORE_SECRET = new RegExp(
  [
    // A URL's credentials, its query, and the parameters of its path.
    /^[^/]*\/\/(?=.*@)|[?;]/,
    // The colon of `user:password` or of a mistyped `key=value`, unless a port or a path follows it.
    /^(?:\w+:\/\/)?[\w.@-]+:(?!\/\/)(?:(?=.*@)|(?![/\\]|\d+\b))/,
    // The name of a secret.
    /(?:pass(?:word)?|token|secret|key|bearer|basic)["']?[\s:=]/,
  ].map(({ source }) => source).join("|"),
  "is",
);

function withoutSecret(text: string): string {
  const found = BEFORE_SECRET.exec(text);
  return found ? `${text.slice(0, found.index + found[0].length)}…` : text;
}

/** Shows rejected input up to where a secret may start. What comes before an `@` may be a token too. */
export function quoteInput(text: string): string {
  return `"${printable(withoutSecret(text).replace(/^.*@/s, "…@"))}"`;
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

/** Shows a file's name. It may be a misplaced URL or password, so it too stops where a secret may start. */
export function quotePath(path: string): string {
  return `"${printable(withoutSecret(path), 400)}"`;
}

export function base64(text: string): string {
  return new TextEncoder().encode(text).toBase64();
}

/** An IPv6 address as a socket wants it. Any other host stays as it is. */
export function unbracketed(host: string): string {
  return host.replace(/^\[|\]$/g, "");
}
