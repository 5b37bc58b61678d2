import { ScalerError } from "../base/errors.ts";
import { base64, printable } from "../base/text.ts";
import { covers, formatPattern, type HostPattern, isWildcard, patternOf } from "./hosts.ts";
import { privateValues, publicPart, type SplitUrl } from "./url.ts";

export interface Credentials {
  readonly authType: string | undefined;
  readonly username: string | undefined;
  readonly password: string | undefined;
  readonly accessToken: string | undefined;
}

/** The scaler's own Grid and credentials, and which other Grids it may ask. */
export interface GridPolicy extends Credentials {
  readonly gridUrl: SplitUrl | undefined;
  /** Undefined allows any host. */
  readonly allowedHosts: HostPattern[] | undefined;
  readonly gridCaFile: string | undefined;
}

/** What a trigger says about its Grid. */
export interface GridRequest extends Credentials {
  readonly url: SplitUrl | undefined;
  readonly unsafeSsl: boolean;
}

/** One Grid, and how to ask it. */
export interface GridTarget {
  /** The same for targets that send the same query in the same way. */
  readonly key: string;
  /** The same for targets that differ only in their credentials. */
  readonly urlKey: string;
  /** Triggers with the same URL and credentials are one fleet, whatever their `unsafeSsl`. */
  readonly fleetKey: string;
  /** It is the Grid of `SE_GRID_URL`, to the letter. */
  readonly isDefault: boolean;
  /** For messages and labels: the URL without its credentials, query or path parameters. */
  readonly name: string;
  readonly url: URL;
  readonly authorization: string | undefined;
  readonly unsafeSsl: boolean;
  /** The query carries a secret of the scaler's operator, and not only what the trigger gave. */
  readonly hasOwnSecret: boolean;
  /** It does, and the operator gave a CA, so the trigger's `unsafeSsl` does not apply. */
  readonly mustVerify: boolean;
  /** If the scaler has credentials of its own that this Grid may not have: a clause that says so, with advice. */
  readonly withheld: string | undefined;
  /** What must not be repeated if the Grid echoes it. */
  readonly secrets: string[];
}

/** The only hosts that may be queried, or undefined for any. */
export function reachableHosts({ allowedHosts, gridUrl }: GridPolicy): HostPattern[] | undefined {
  return allowedHosts && gridUrl ? [...allowedHosts, patternOf(gridUrl.url)] : allowedHosts;
}

/** @throws {ScalerError} if there is no URL, its host is not allowed, or the credentials are unusable. */
export function resolveTarget(request: GridRequest, policy: GridPolicy): GridTarget {
  const split = request.url ?? policy.gridUrl;
  if (!split) {
    throw invalid("url is missing: set it in the trigger's metadata, or set SE_GRID_URL on the scaler");
  }
  const { url } = split;
  if (reachableHosts(policy)?.some((pattern) => covers(pattern, url)) === false) {
    throw invalid(`url names the host ${hostOf(url)}, which is not allowed; add it to SE_GRID_ALLOWED_HOSTS`);
  }

  const refusal = whyNotTrusted(url, policy);
  const own = refusal ? undefined : policy;
  const authType = request.authType ?? policy.authType;
  const credentials: Credentials = {
    authType,
    username: request.username ?? own?.username,
    password: request.password ?? own?.password,
    accessToken: request.accessToken ?? own?.accessToken,
  };
  const authorization = authorizationOf(credentials, split);
  const withheld = refusal && (policy.password || policy.accessToken || policy.gridUrl?.password)
    ? `the scaler's own credentials were withheld; ${refusal}`
    : undefined;
  if (!authorization && !credentials.username !== !credentials.password) {
    const [has, lacks] = credentials.username ? ["username", "password"] : ["password", "username"];
    const advice = withheld ?? `KEDA drops ${lacks}FromEnv when its variable is missing or empty`;
    throw invalid(`${has} is set but ${lacks} is not; ${advice}`);
  }

  const tokens = privateValues(url).filter(mayBeToken);
  // The scaler's secrets are in its variables, and may also be in `SE_GRID_URL` itself.
  const hasOwnSecret = authorization !== authorizationOf({ ...request, authType }, request.url) ||
    (!request.url && tokens.length > 0);
  const mustVerify = hasOwnSecret && policy.gridCaFile !== undefined;
  const unsafeSsl = request.unsafeSsl && url.protocol === "https:" && !mustVerify;
  const secrets = [
    credentials.password,
    credentials.accessToken,
    split.password,
    authorization?.split(" ").at(-1),
  ];
  return {
    key: `${url.href} ${unsafeSsl} ${authorization}`,
    urlKey: `${url.href} ${unsafeSsl}`,
    fleetKey: `${url.href} ${authorization}`,
    isDefault: url.href === policy.gridUrl?.url.href,
    name: printable(publicPart(url), 160),
    url,
    authorization,
    unsafeSsl,
    hasOwnSecret,
    mustVerify,
    withheld,
    secrets: [...secrets, ...tokens].filter(Boolean) as string[],
  };
}

/**
 * Anyone who may write a trigger may name a URL, so the scaler's credentials go only where its operator said. Gives
 * the advice for a URL that may not have them.
 */
function whyNotTrusted(url: URL, { gridUrl, allowedHosts, gridCaFile }: GridPolicy): string | undefined {
  if (url.origin === gridUrl?.url.origin) return undefined;
  // An allowed host has no scheme, so the trigger picks one. It may not pick http where there is any sign of TLS.
  const expectsTls = gridUrl?.url.protocol === "https:" || gridCaFile !== undefined || url.port === "443";
  if (expectsTls && url.protocol === "http:") return "use https:// in url, or give the trigger its own";
  if (allowedHosts?.some((pattern) => !isWildcard(pattern) && covers(pattern, url))) return undefined;
  return `add ${hostOf(url)} to SE_GRID_ALLOWED_HOSTS to send them`;
}

function authorizationOf(
  { authType, username, password, accessToken }: Credentials,
  url: SplitUrl | undefined,
): string | undefined {
  const isBasic = authType?.toLowerCase() === "basic";
  if ((isBasic || !authType) && username && password) return basic(username, password);
  if (!isBasic && accessToken) return `${authType ?? "Bearer"} ${accessToken}`;
  return url?.username || url?.password ? basic(url.username, url.password) : undefined;
}

function hostOf(url: URL): string {
  return printable(formatPattern(patternOf(url)));
}

function mayBeToken(value: string): boolean {
  return value.length >= 6;
}

function basic(username: string, password: string): string {
  return `Basic ${base64(`${username}:${password}`)}`;
}

/** Reads `authType`. A rejected value is not shown, for it may be a whole Authorization header. */
export function parseAuthType(text: string): string {
  if (!/^[\w!#$%&'*+.^`|~-]+$/.test(text)) throw invalid("must be one word, such as Basic or Bearer");
  return text;
}

export function parseToken(text: string): string {
  if (!/^[ -~]+$/.test(text)) throw invalid("must be one line of printable ASCII, to go in an HTTP header");
  return text;
}

function invalid(message: string): ScalerError {
  return new ScalerError("invalid", message);
}
