import { ScalerError } from "../../base/errors.ts";
import { MIB } from "../../base/limits.ts";

/**
 * What one run of `explain` takes from its manifests, all files together. It is enough for as many of the Helm
 * chart's ScaledJobs as the server allows on one Grid, at 18 kB each, which take about 300 MiB to read.
 */
export const INPUT_LIMITS = {
  bytes: 20 * MIB,
  /** Entries of mappings and lists. */
  values: 1_000_000,
  /** Lines, and escapes within quoted text. */
  lines: 1_000_000,
  /** Selenium triggers. Those of other scalers do not count. */
  triggers: 1000,
} as const;

const STATED: Record<keyof typeof INPUT_LIMITS, string> = {
  bytes: `${INPUT_LIMITS.bytes / MIB} MiB`,
  values: `${INPUT_LIMITS.values} values`,
  lines: `${INPUT_LIMITS.lines} lines and escapes`,
  triggers: `${INPUT_LIMITS.triggers} Selenium triggers`,
};

/** A running total that must stay within one of the limits. */
export class Tally {
  readonly #limit: keyof typeof INPUT_LIMITS;
  readonly #remark: string;
  #total = 0;

  /** The remark says how the total is counted, where that is not plain. */
  constructor(limit: keyof typeof INPUT_LIMITS, remark = "") {
    this.#limit = limit;
    this.#remark = remark;
  }

  /** @throws {ScalerError} past the limit. Its message completes a sentence that starts with what was added. */
  add(amount: number): void {
    this.#total += amount;
    if (this.#total <= INPUT_LIMITS[this.#limit]) return;
    throw new ScalerError(
      "limit",
      `takes the manifests past the limit of ${STATED[this.#limit]}${this.#remark}; ` +
        "give only the ScaledJobs, ScaledObjects and TriggerAuthentications of one Grid",
    );
  }
}
