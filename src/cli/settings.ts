import { ScalerError } from "../base/errors.ts";
import { LIMITS } from "../base/limits.ts";
import { COUNTINGS } from "../counting/match/trigger.ts";
import { parseHostPatterns } from "../grid/hosts.ts";
import { parseNoProxy, parseProxy } from "../grid/proxy.ts";
import { parseAuthType, parseToken } from "../grid/target.ts";
import { parseUrl } from "../grid/url.ts";
import { parseAddress } from "../net/listen.ts";
import {
  atMost,
  duration,
  mustBe,
  oneOf,
  parseNamed,
  type Parser,
  positiveDuration,
} from "../base/parsers.ts";
import { LOG_LEVELS } from "../base/log.ts";

export interface Setting<T = unknown> {
  /** Credentials have none, because a command line is visible to other users. */
  readonly flag?: string;
  /** The first that is set counts. */
  readonly variables: readonly string[];
  readonly value: string;
  readonly default?: string;
  readonly parse: Parser<T>;
  readonly help: string;
}

/** Every setting. The flags, the help and the variables that Deno lets the scaler read all come from here. */
export const SETTINGS = {
  listenAddress: {
    flag: "listen-address",
    variables: ["LISTEN_ADDRESS"],
    value: "ADDRESS",
    default: ":8080",
    parse: parseAddress,
    help: "Where to serve gRPC.",
  },
  httpAddress: {
    flag: "http-address",
    variables: ["HTTP_ADDRESS"],
    value: "ADDRESS",
    parse: parseAddress,
    help: "Where to serve the status page, /metrics and /healthz.",
  },
  usageTag: {
    flag: "usage-tag",
    variables: ["USAGE_TAG"],
    value: "CAPABILITY",
    parse: atMost(LIMITS.name, capabilityName),
    help: "Add up session time by this capability's value, such as se:team. Needs --http-address.",
  },
  timeout: {
    flag: "grid-http-timeout",
    variables: ["SE_GRID_HTTP_TIMEOUT"],
    value: "DURATION",
    default: "3s",
    parse: positiveDuration,
    help: "Time for a Grid's whole answer.",
  },
  maxAge: {
    flag: "snapshot-max-age",
    variables: ["SE_GRID_SNAPSHOT_MAX_AGE"],
    value: "DURATION",
    default: "1s",
    parse: duration,
    help: "How long after it arrived a snapshot is reused.",
  },
  counting: {
    flag: "counting",
    variables: ["COUNTING"],
    value: "MODE",
    default: "fleet",
    parse: oneOf(COUNTINGS),
    help: "How to count for triggers that do not say: fleet, or keda for KEDA's own number.",
  },
  warmUp: {
    flag: "warm-up",
    variables: ["WARM_UP"],
    value: "DURATION",
    default: "35s",
    parse: duration,
    help: "The longest wait for all of a Grid's triggers to poll once.",
  },
  allowedHosts: {
    flag: "grid-allowed-hosts",
    variables: ["SE_GRID_ALLOWED_HOSTS"],
    value: "HOSTS",
    parse: parseHostPatterns,
    help: "Query only these hosts and that of SE_GRID_URL.",
  },
  gridCaFile: {
    flag: "grid-ca-file",
    variables: ["SE_GRID_CA_FILE"],
    value: "FILE",
    parse: String,
    help: "Also trust this CA, or self-signed certificate, for the Grid.",
  },
  tlsCertFile: {
    flag: "tls-cert-file",
    variables: ["TLS_CERT_FILE"],
    value: "FILE",
    parse: String,
    help: "Serve gRPC over TLS with this certificate chain.",
  },
  tlsKeyFile: {
    flag: "tls-key-file",
    variables: ["TLS_KEY_FILE"],
    value: "FILE",
    parse: String,
    help: "The certificate's private key.",
  },
  tlsClientCaFile: {
    flag: "tls-client-ca-file",
    variables: ["TLS_CLIENT_CA_FILE"],
    value: "FILE",
    parse: String,
    help: "Require a client certificate from this CA.",
  },
  maxConnectionAge: {
    flag: "max-connection-age",
    variables: ["MAX_CONNECTION_AGE"],
    value: "DURATION",
    default: "5m",
    parse: positiveDuration,
    help: "When to ask a client to reconnect, so that it finds new scaler instances.",
  },
  logLevel: {
    flag: "log-level",
    variables: ["LOG_LEVEL"],
    value: "LEVEL",
    default: "info",
    parse: oneOf(LOG_LEVELS),
    help: "debug, info, warn or error.",
  },
  gridUrl: {
    variables: ["SE_GRID_URL"],
    value: "URL",
    parse: parseUrl,
    help: "The scaler's own Grid, and the url of triggers that name none.",
  },
  authType: {
    variables: ["SE_GRID_AUTH_TYPE"],
    value: "SCHEME",
    parse: parseAuthType,
    help: "Basic, or the token's scheme.",
  },
  username: {
    variables: ["SE_USERNAME"],
    value: "NAME",
    parse: String,
    help: "The user name for its own Grid.",
  },
  password: {
    variables: ["SE_PASSWORD"],
    value: "SECRET",
    parse: String,
    help: "The password for its own Grid.",
  },
  accessToken: {
    variables: ["SE_ACCESS_TOKEN"],
    value: "SECRET",
    parse: parseToken,
    help: "The token for its own Grid.",
  },
  httpProxy: {
    variables: ["HTTP_PROXY", "http_proxy"],
    value: "URL",
    parse: parseProxy,
    help: "The proxy for http Grids.",
  },
  httpsProxy: {
    variables: ["HTTPS_PROXY", "https_proxy"],
    value: "URL",
    parse: parseProxy,
    help: "The proxy for https Grids.",
  },
  noProxy: {
    variables: ["NO_PROXY", "no_proxy"],
    value: "HOSTS",
    parse: parseNoProxy,
    help: "Hosts, domains and networks to reach without a proxy.",
  },
} as const satisfies Record<string, Setting>;

type Table = typeof SETTINGS;

export type Settings = {
  readonly [Key in keyof Table]:
    | ReturnType<Table[Key]["parse"]>
    | (Table[Key] extends { default: string } ? never : undefined);
};

export type Environment = (variable: string) => string | undefined;

/**
 * A flag wins over its variable, and an empty value is none.
 *
 * @throws {ScalerError} naming the flag or variable.
 */
export function readSettings(flags: Map<string, string[]>, environment: Environment): Settings {
  const values = Object.entries<Setting>(SETTINGS).map(
    ([key, { flag, variables, parse, default: fallback }]) => {
      let value = flag && parseNamed(`--${flag}`, flags.get(flag)?.at(-1), parse);
      for (const variable of variables) value ??= parseNamed(variable, environment(variable), parse);
      return [key, value ?? parseNamed(key, fallback, parse)];
    },
  );
  const settings = Object.fromEntries(values) as Settings;
  const { tlsCertFile, tlsKeyFile, tlsClientCaFile } = settings;
  if ((tlsCertFile || tlsKeyFile || tlsClientCaFile) && !(tlsCertFile && tlsKeyFile)) {
    throw new ScalerError(
      "invalid",
      "TLS needs both --tls-cert-file (TLS_CERT_FILE) and --tls-key-file (TLS_KEY_FILE)",
    );
  }
  return settings;
}

function capabilityName(text: string): string {
  if (/[\s,="'{]/.test(text)) throw mustBe("the name of one capability, such as se:team", text);
  return text;
}

/** The files that a server with these settings reads. */
export function filesOf({ tlsCertFile, tlsKeyFile, tlsClientCaFile, gridCaFile }: Settings): string[] {
  return [tlsCertFile, tlsKeyFile, tlsClientCaFile, gridCaFile].filter((path) => path !== undefined);
}
