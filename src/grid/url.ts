import { ScalerError } from "../base/errors.ts";
import { quoteInput } from "../base/text.ts";

/** A URL, with its credentials set apart so that they cannot be printed with it. */
export interface SplitUrl {
  readonly url: URL;
  readonly username: string;
  readonly password: string;
}

const PARTS = /^([a-z][a-z\d+.-]*:\/\/)?(?:(.*)@)?(.*)$/is;
/** A host with a scheme or a port, and perhaps a path: nothing that could be `user:password` or a token. */
const PLAIN = /^(?:\w+:\/\/[\w.-]+(?::\d+)?|[\w.-]+:\d+(?=\/))(?:\/[\w./-]*)?$/;

/**
 * The Helm chart writes `user:password@` without percent-encoding, so a password may hold `#`, `/` or `@`: the
 * credentials end at the last `@`.
 *
 * @throws {ScalerError} whose message leaves out whatever could be a secret.
 */
export function parseUrl(text: string, example = "http://selenium-hub.selenium:4444/graphql"): SplitUrl {
  const [, scheme = "", credentials = "", rest = ""] = PARTS.exec(text)!;
  const url = /^https?:/i.test(scheme) && /^[^/\\]/.test(rest) ? URL.parse(scheme + rest) : null;
  if (!url) {
    const shown = PLAIN.test(scheme + rest)
      ? `, not ${quoteInput(scheme + rest)}`
      : " (the value is not shown: it may hold a password)";
    throw new ScalerError("invalid", `must be a URL like ${example}${shown}`);
  }
  const [username = "", ...password] = credentials.split(":");
  return { url, username: decoded(username), password: decoded(password.join(":")) };
}

/** Text with a `%` that starts no escape was never encoded. */
function decoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}
