import { ScalerError } from "../base/errors.ts";

/** The version that the tests run on, and that the image holds. */
export const TESTED_DENO = "2.9.11";

/** The sources import files as text, which came with 2.8. The built file does not, and needs only Deno's HTTP/2. */
const OLDEST_DENO = import.meta.url.endsWith(".ts") ? "2.8.0" : "2.7.14";

/** @throws {ScalerError} if this Deno is too old to run the scaler. */
export function checkDenoVersion(): void {
  const { deno } = Deno.version;
  const [found, oldest] = [deno, OLDEST_DENO].map((version) =>
    version.replace(/\d+/g, (n) => n.padStart(4, "0"))
  );
  if (found! >= oldest!) return;
  throw new ScalerError(
    "invalid",
    `Deno ${deno} is too old: ${OLDEST_DENO} or later is needed; use ${TESTED_DENO}`,
  );
}
