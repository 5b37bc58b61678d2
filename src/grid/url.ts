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
const HOST = String.raw`(?:\[[\da-f:.]+\]|[^:/?#\\@]+)(?::\d+)?`;
/**
 * Finds a host and the start of its path or query in what would be the credentials. A `#` straight after a second
 * host does not count: `p@ss#1` is a likely password, and no Grid's URL has a fragment but no path.
 */
const OTHER_HOST = new RegExp(String.raw`^${HOST}[/?#\\]|@${HOST}[/?\\]`, "i");
/** A path's parameters, such as `;jsessionid=…`, and all that follows them. */
const PARAMETERS = /(?:;|%3b).*/is;

/**
 * The Helm chart writes `user:password@` without percent-encoding, so a password may hold `#`, `/` or `@`: the
 * credentials end at the last `@`. If that `@` could as well be in the path or query of another host, the URL is
 * refused, since a wrong guess would hand its secrets to a stranger.
 *
 * @throws {ScalerError} whose message leaves out whatever could be a secret.
 */
export function parseUrl(text: string, example = "http://selenium-hub.selenium:4444/graphql"): SplitUrl {
  const [, scheme = "", credentials = "", rest = ""] = PARTS.exec(text)!;
  if (scheme && OTHER_HOST.test(credentials)) {
    const advice = "percent-encode its password, and write any @ after the host as %40";
    throw new ScalerError("invalid", `can be read as naming either of two hosts; ${advice}`);
  }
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

/** The URL without the parts that may hold a token: its query, and the parameters of its path. */
export function publicPart(url: URL): string {
  return url.origin + url.pathname.replace(PARAMETERS, "");
}

/** The values in the parts that `publicPart` leaves out, both as they are sent and decoded. */
export function privateValues(url: URL): string[] {
  const parts = `${PARAMETERS.exec(url.pathname)?.[0] ?? ""}${url.search}`.split(/[;?&]|%3b/i);
  const values = parts.map((part) => part.replace(/^[^=]*=(?=[^=])/, "")).filter((value) => value !== "");
  return [...new Set([...values, ...values.map(decoded)])];
}

/** Text with a `%` that starts no escape was never encoded. */
function decoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}
