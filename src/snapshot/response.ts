import { ScalerError } from "../base/errors.ts";
import type { Queued } from "../counting/crowd.ts";
import { EmbeddedJson } from "./embedded_json.ts";
import type { JsonVisitor } from "./json_scanner.ts";
import { Lookalikes } from "./lookalikes.ts";
import type { SnapshotBuilder } from "../counting/snapshot.ts";
import { isObject } from "../counting/values.ts";

/** Each further top-level field would make the Router fetch its whole state once more. */
export const QUERY = "{ nodesInfo { nodes { status sessionCount maxSession stereotypes " +
  "sessions { slot { stereotype } } } } sessionsInfo { sessionQueueRequests } }";

/** Characters kept of a GraphQL error's message: far more than are shown, so that a secret is seen whole. */
const ERROR_MESSAGE_LENGTH = 2000;

// A place in the response is named after its key, or after what its list holds.
const KEYS = {
  response: ["data", "errors"],
  error: ["message"],
  data: ["nodesInfo", "sessionsInfo"],
  nodesInfo: ["nodes"],
  node: ["status", "sessionCount", "maxSession", "stereotypes", "sessions"],
  session: ["slot"],
  slot: ["stereotype"],
  sessionsInfo: ["sessionQueueRequests"],
} as const;
const ELEMENTS = {
  errors: "error",
  nodes: "node",
  sessions: "session",
  sessionQueueRequests: "request",
} as const;

type Place = keyof typeof KEYS | typeof KEYS[keyof typeof KEYS][number] | "request" | "other";
const keysAt = new Map<string, readonly Place[]>(Object.entries(KEYS));
const elementAt = new Map<string, Place>(Object.entries(ELEMENTS));

/** What has been seen of the Node being read. */
interface NodeFields {
  status: string | undefined;
  sessionCount: number | undefined;
  maxSession: number | undefined;
  stereotypes: true | undefined;
  sessions: true | undefined;
}

function noFields(): NodeFields {
  return {
    status: undefined,
    sessionCount: undefined,
    maxSession: undefined,
    stereotypes: undefined,
    sessions: undefined,
  };
}

/** Follows the tokens of the answer to {@link QUERY}, and gives its Nodes and requests to the builder. */
export class ResponseVisitor implements JsonVisitor {
  readonly #builder: SnapshotBuilder;
  readonly #capabilities = new EmbeddedJson(1);
  readonly #stereotypes = new EmbeddedJson(3);
  readonly #lookalikes = new Lookalikes<Queued>();
  readonly #parents: Place[] = [];
  readonly #lists = new Set<Place>();
  #place: Place = "response";
  #node = noFields();
  #slotsOfSession = 0;
  #text = "";

  constructor(builder: SnapshotBuilder) {
    this.#builder = builder;
  }

  get pendingBytes(): number {
    return this.#capabilities.bytes + this.#stereotypes.bytes;
  }

  open(bracket: "{" | "["): void {
    const place = this.#place;
    this.#parents.push(place);
    if (bracket === "{") {
      if (place === "errors") throw graphqlError("");
      return;
    }
    this.#place = elementAt.get(place) ?? "other";
    if (place === "sessions") this.#node.sessions = true;
    if (place !== "nodes" && place !== "sessionQueueRequests") return;
    if (this.#lists.has(place)) throw notASnapshot();
    this.#lists.add(place);
  }

  close(): void {
    this.#place = this.#parents.pop()!;
    this.#finish();
  }

  key(name: string): void {
    this.#place = keysAt.get(this.#parents.at(-1)!)?.find((place) => place === name) ?? "other";
  }

  text(quoted: string, last: boolean): void {
    const place = this.#place;
    if (place === "request") {
      this.#request(quoted, last);
    } else if (place === "stereotype" || place === "stereotypes") {
      const json = place === "stereotypes" ? this.#stereotypes : this.#capabilities;
      json.push(JSON.parse(quoted));
      if (last) this.#slots(json.end());
    } else if (place === "status" || place === "message") {
      this.#text = (this.#text + JSON.parse(quoted)).slice(0, ERROR_MESSAGE_LENGTH);
      if (!last) return;
      if (place === "message") throw graphqlError(this.#text);
      this.#node.status = this.#text;
      this.#text = "";
    } else if (last) {
      this.literal(false);
    }
  }

  literal(value: number | boolean | null): void {
    const place = this.#place;
    if (place === "errors" && value !== null) throw graphqlError("");
    if ((place === "sessionCount" || place === "maxSession") && isCount(value)) this.#node[place] = value;
    this.#finish();
  }

  end(): void {
    if (this.#lists.size < 2) throw notASnapshot();
  }

  #request(quoted: string, last: boolean): void {
    const whole = last && this.#capabilities.bytes === 0;
    const known = whole && this.#lookalikes.find(quoted);
    if (known) return void known.count++;
    this.#capabilities.push(JSON.parse(quoted));
    if (!last) return;
    const request = this.#capabilities.end();
    if (!isObject(request)) return this.#builder.skipRequest();
    const queued = this.#builder.addRequest(request);
    // A kind that has come this often will come again, and repay the learning.
    if (whole && queued && queued.count % 16 === 0) this.#lookalikes.learn(quoted, queued);
  }

  #slots(value: unknown): void {
    if (this.#place === "stereotype") {
      if (!isObject(value)) throw unreadableNode("sessions");
      this.#builder.slots(value).busy++;
      this.#slotsOfSession++;
    } else {
      if (!Array.isArray(value)) throw unreadableNode("stereotypes");
      for (const entry of value) {
        if (!isCount(entry?.slots) || !isObject(entry.stereotype)) throw unreadableNode("stereotypes");
        this.#builder.slots(entry.stereotype).total += entry.slots;
      }
      this.#node.stereotypes = true;
    }
  }

  /** Ends a value that is not embedded JSON. */
  #finish(): void {
    switch (this.#place) {
      case "error":
        throw graphqlError("");
      case "request":
        return this.#builder.skipRequest();
      case "session":
        if (this.#slotsOfSession !== 1) throw unreadableNode("sessions");
        this.#slotsOfSession = 0;
        return;
      case "node": {
        const node = this.#node;
        const missing = KEYS.node.find((key) => node[key] === undefined);
        if (missing) throw unreadableNode(missing);
        this.#builder.addNode(node.status!, node.maxSession!, node.sessionCount!);
        this.#node = noFields();
      }
    }
  }
}

/** The Grid's counts are Java ints. */
function isCount(value: unknown): value is number {
  return Number.isInteger(value) && (value as number) >= 0 && (value as number) < 2 ** 31;
}

function graphqlError(message: string): ScalerError {
  return new ScalerError("graphql", message);
}

function notASnapshot(): ScalerError {
  return new ScalerError(
    "malformed",
    "answered with JSON that lacks its Nodes or its queue; is this its /graphql URL?",
  );
}

function unreadableNode(field: string): ScalerError {
  return new ScalerError(
    "malformed",
    `lists a Node whose "${field}" cannot be read; check the Grid's version`,
  );
}
