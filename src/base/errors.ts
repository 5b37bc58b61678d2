/** Why something failed. The set is small and fixed, because it is also a metric's label. */
export type Reason =
  | "invalid"
  | "limit"
  | "timeout"
  | "overload"
  | "unreachable"
  | "dns"
  | "tls"
  | "reset"
  | "proxy"
  | "auth"
  | "redirect"
  | "http"
  | "graphql"
  | "malformed"
  | "internal";

/** A failure whose message is fit for an operator: one line, with no secret in it. */
export class ScalerError extends Error {
  readonly reason: Reason;

  constructor(reason: Reason, message: string, options?: ErrorOptions) {
    super(message, options);
    this.reason = reason;
  }
}

/** Any other error's message may quote input, and so a secret: only its type and origin are passed on. */
export function asScalerError(error: unknown): ScalerError {
  if (error instanceof ScalerError) return error;
  const { name, stack } = error as Error;
  const origin = stack?.match(/[\w.-]+\.[jt]s:\d+:\d+/)?.[0] ?? "an unknown place";
  return new ScalerError("internal", `unexpected ${name} at ${origin}; please report it`, { cause: error });
}

/** The same failure, with the name of what failed in front. */
export function within(name: string, error: unknown): ScalerError {
  const { reason, message } = asScalerError(error);
  return new ScalerError(reason, `${name} ${message}`, { cause: error });
}
