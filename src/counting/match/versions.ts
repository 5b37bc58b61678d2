/** The Grid's rule: a request gets a slot whose version starts with the parts that the request names. */
export function versionFits(offered: string, requested: string): boolean {
  if (requested === "" || requested === "stable") return true;
  if (offered === "" || differInFirstNumber(offered, requested)) return false;
  const offeredParts = partsOf(offered);
  return partsOf(requested).every((part, i) => part === (offeredParts[i] ?? 0));
}

/** The first part of a version, such as 131 of `131.0.6778`. Undefined for a version that allows any. */
export type Release = string | number | undefined;

/** Two versions of different releases never fit one another. */
export function releaseOf(version: string): Release {
  return version === "stable" ? undefined : partsOf(version)[0];
}

/** Sorts the newest first. A word such as `beta` is older than any number. */
export function newestFirst(a: string, b: string): number {
  const [ours, theirs] = [partsOf(a), partsOf(b)];
  const age = (part: string | number = 0): number => typeof part === "number" ? part : -1;
  for (let i = 0; i < Math.max(ours.length, theirs.length); i++) {
    const gap = age(theirs[i]) - age(ours[i]);
    if (gap) return gap;
  }
  return 0;
}

/** Most versions do, and this is far quicker to see than splitting them. A leading zero is left to that. */
function differInFirstNumber(a: string, b: string): boolean {
  let at = 0;
  while (at < a.length && a[at] === b[at] && a[at] !== ".") at++;
  return a[0] !== "0" && b[0] !== "0" && (isDigit(a.charCodeAt(at)) || isDigit(b.charCodeAt(at)));
}

function isDigit(code: number): boolean {
  return code >= 0x30 && code <= 0x39;
}

/** As Java reads them: empty parts at the end are dropped, and a number beyond an int equals nothing. */
function partsOf(version: string): (string | number)[] {
  const parts = version.toLowerCase().split(".");
  return parts.slice(0, parts.findLastIndex((part) => part !== "") + 1)
    .map((part) => !/^\d+$/.test(part) ? part : Number(part) < 2 ** 31 ? Number(part) : NaN);
}
