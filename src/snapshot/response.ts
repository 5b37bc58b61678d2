import { ScalerError } from "../base/errors.ts";
import { EmbeddedJson } from "./embedded_json.ts";
import type { JsonVisitor } from "./json_scanner.ts";
import { CONTAINER_NAME, type NodeFields, type SnapshotBuilder } from "./builder.ts";
import { isObject } from "../counting/match/values.ts";

/** Characters kept of a GraphQL error's message: far more than are shown, so that a secret is seen whole. */
const ERROR_MESSAGE_LENGTH = 2000;

// A place in the response is named after its key, or after what its list holds.
const KEYS = {
  response: ["data", "errors"],
  error: ["message"],
  data: ["nodesInfo", "sessionsInfo"],
  nodesInfo: ["nodes"],
  node: ["id", "status", "sessionCount", "maxSession", "stereotypes", "sessions"],
  session: ["id", "slot", "capabilities"],
  slot: ["stereotype"],
  sessionsInfo: ["sessionQueueRequests"],
} as const;
/** A saved response may lack a Node's id, and the brief query leaves out its sessions. */
const REQUIRED = ["status", "sessionCount", "maxSession", "stereotypes"] as const;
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
interface NodeSoFar {
  id?: string;
  status?: string;
  sessionCount?: number;
  maxSession?: number;
  stereotypes?: true;
  sessionIds?: string[];
}

/** What has been seen of the session being read. The query decides which of these it has. */
interface SessionSoFar {
  id?: string;
  /** How many stereotypes its slot has had, which must come to one. */
  stereotypes?: number;
  tag?: unknown;
}

/** Follows the tokens of a Grid's response, and gives its Nodes and requests to the builder. */
export class ResponseVisitor implements JsonVisitor {
  readonly #builder: SnapshotBuilder;
  readonly #capabilities = new EmbeddedJson(1, CONTAINER_NAME);
  readonly #stereotypes = new EmbeddedJson(3, CONTAINER_NAME);
  readonly #usageTag: string | undefined;
  readonly #sessionCapabilities: EmbeddedJson;
  readonly #parents: Place[] = [];
  readonly #lists = new Set<Place>();
  #place: Place = "response";
  #node: NodeSoFar = {};
  #session: SessionSoFar = {};
  #text = "";

  constructor(builder: SnapshotBuilder, usageTag: string | undefined) {
    this.#builder = builder;
    this.#usageTag = usageTag;
    this.#sessionCapabilities = new EmbeddedJson(1, usageTag);
  }

  open(bracket: "{" | "["): void {
    const place = this.#place;
    this.#parents.push(place);
    if (bracket === "{") {
      if (place === "errors") throw graphqlError("");
      return;
    }
    this.#place = elementAt.get(place) ?? "other";
    if (place === "sessions") this.#node.sessionIds = [];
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
    if (this.#place === "slot") this.#session.stereotypes ??= 0;
  }

  text(quoted: string, last: boolean): void {
    const place = this.#place;
    if (place === "request" || place === "stereotype" || place === "stereotypes") {
      const json = place === "stereotypes" ? this.#stereotypes : this.#capabilities;
      json.push(JSON.parse(quoted));
      if (last && place === "request") this.#request(json.end());
      else if (last) this.#slots(json.end());
    } else if (place === "status" || place === "id" || place === "message") {
      this.#text = (this.#text + JSON.parse(quoted)).slice(0, ERROR_MESSAGE_LENGTH);
      if (!last) return;
      if (place === "message") throw graphqlError(this.#text);
      if (this.#parents.at(-1) === "session") this.#session.id = this.#text;
      else this.#node[place] = this.#text;
      this.#text = "";
    } else if (place === "capabilities" && this.#usageTag !== undefined) {
      this.#sessionCapabilities.push(JSON.parse(quoted));
      const capabilities = last && this.#sessionCapabilities.end();
      if (isObject(capabilities)) this.#session.tag = capabilities[this.#usageTag];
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

  #request(value: unknown): void {
    if (isObject(value)) this.#builder.addRequest(value);
    else this.#builder.skipRequest();
  }

  #slots(value: unknown): void {
    if (this.#place === "stereotype") {
      if (!isObject(value)) throw unreadableNode("sessions");
      this.#builder.slots(value).busy++;
      this.#session.stereotypes!++;
    } else {
      if (!Array.isArray(value)) throw unreadableNode("stereotypes");
      for (const entry of value) {
        if (!isCount(entry?.slots) || !isObject(entry.stereotype)) throw unreadableNode("stereotypes");
        this.#builder.slots(entry.stereotype).total += entry.slots;
      }
      this.#node.stereotypes = true;
    }
  }

  #finishSession(): void {
    const { id, stereotypes, tag } = this.#session;
    this.#session = {};
    if (stereotypes === undefined ? id === undefined : stereotypes !== 1) throw unreadableNode("sessions");
    if (id === undefined) return;
    this.#node.sessionIds!.push(id);
    if (tag !== undefined) this.#builder.tagSession(id, tag);
  }

  /** Ends a value that is not embedded JSON. */
  #finish(): void {
    switch (this.#place) {
      case "error":
        throw graphqlError("");
      case "request":
        return this.#builder.skipRequest();
      case "nodes":
        return this.#builder.endNodes();
      case "sessions":
        if (!this.#node.sessionIds) throw unreadableNode("sessions");
        return;
      case "session":
        return this.#finishSession();
      case "node": {
        const node = this.#node;
        const missing = REQUIRED.find((key) => node[key] === undefined);
        if (missing) throw unreadableNode(missing);
        this.#builder.addNode(node as NodeFields);
        this.#node = {};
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

export function unreadableNode(field: string): ScalerError {
  return new ScalerError(
    "malformed",
    `lists a Node whose "${field}" cannot be read; check the Grid's version`,
  );
}
