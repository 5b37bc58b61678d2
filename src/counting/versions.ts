/** The Grid's rule: a request gets a slot whose version starts with the parts that the request names. */
export function versionFits(offered: string, requested: string): boolean {
  if (requested === "" || requested === "stable") return true;
  // Most versions differ in their first number, which is far quicker to see.
  if (offered === "" || Math.abs(parseInt(offered) - parseInt(requested)) > 0) return false;
  const offeredParts = partsOf(offered);
  return partsOf(requested).every((part, i) => part === (offeredParts[i] ?? 0));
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

/** As Java reads them: empty parts at the end are dropped, and a number beyond an int equals nothing. */
function partsOf(version: string): (string | number)[] {
  const parts = version.toLowerCase().split(".");
  return parts.slice(0, parts.findLastIndex((part) => part !== "") + 1)
    .map((part) => !/^\d+$/.test(part) ? part : Number(part) < 2 ** 31 ? Number(part) : NaN);
}
