// The sentences for what a running scaler sees. Each says what was seen, and then what that may mean. A finding
// names its pool once: here only if its subject is a kind of request or Node. Times are milliseconds.
import { listed, plural } from "../../base/text.ts";
import { duration } from "../wording.ts";
import type { DataOf, Numbers, Texts } from "./table.ts";

type Pool = Texts<"pool">;

export const GRID_EVIDENCE = {
  "error": ({ message }: Texts<"message">) => message,
  "silent": ({ time, waiting }: Numbers<"time" | "waiting">) =>
    `It has not polled for ${duration(time)}, and left ${plural(waiting, "request")} waiting.`,

  "no-browser": () => "No trigger names this browser.",
  "nearest": ({ pool }: Pool) => `No pool offers this. The nearest is ${pool}.`,
  "keda-rule": ({ pool, isSeen }: Pool & { isSeen: boolean }) =>
    `${pool} counts by KEDA's rule, which passes them over because a blank field is no wildcard. ` +
    (isSeen
      ? "Its Nodes can run them."
      : "No Node of it has been seen lately, so none is known to be able to run them."),
  "static-nodes": () => "Only busy Nodes that no trigger scales, such as static ones, can run them.",
  "more-kinds": ({ explained }: Numbers<"explained">) =>
    `Only the ${explained} kinds that have waited longest are explained.`,
  "in-vain": ({ pool }: Pool) => `${pool} starts Nodes for them by KEDA's rule, but does not fit them.`,
  "own-nodes": ({ pool }: Pool) => `The trigger of ${pool} allows them, but its Nodes do not fit them.`,
  "trial": ({ pool }: Pool) =>
    `The Nodes that ${pool} counts do not fit them. Those may be static ones, so it starts a trial Node.`,

  "threshold": ({ needed, threshold }: Numbers<"needed" | "threshold">) =>
    `They need ${plural(needed, "new Node")}, and KEDA starts none until more than ${threshold} are needed.`,
  "at-max-nodes": ({ needed, most }: Numbers<"needed" | "most">) =>
    `The pool needs ${plural(needed, "Node")}, its maxNodes is ${most}, and no other pool has room.`,
  "on-the-way": ({ needed }: Numbers<"needed">) =>
    `The pool asks for ${plural(needed, "new Node")}, which may be on the way.`,
  "late": ({ present, time, getsSome }: Numbers<"present" | "time"> & { getsSome: boolean }) =>
    `The pool has ${plural(present, "Node")} and asks for more, but ` +
    `${getsSome ? "too few have" : "none has"} come for ${duration(time)}. ` +
    "It may be paused, or at its maxReplicaCount or a quota, or its pods may not start.",
  "free-slots": () =>
    "A free slot fits them, so no Node is started. If they stay queued, the Node may refuse them, or the Grid " +
    "may match differently: by a custom matcher, by exact version before 4.32, or by the name that the Node registers.",

  "twice": ({ pools, isApart }: { pools: string[]; isApart: boolean }) =>
    `${listed(pools)} each start Nodes for them, because ` +
    (isApart
      ? "each namespace keeps the requests that KEDA's rule gives it."
      : "KEDA's rule judges each alone."),
  "contradicts": ({ pool }: Pool) => `They bear the name of ${pool}, but are not what its trigger says.`,
  "overlooked": ({ pool, isNamed }: Pool & { isNamed: boolean }) =>
    `They ${isNamed ? "are" : "are static, or else"} pods of ${pool}, which counts by KEDA's rule. ` +
    "That overlooks them, because a blank field is no wildcard.",
  "other-name": ({ pool }: Pool) =>
    `They are pods of ${pool}, but do not bear its name, and other Nodes fit its trigger better.`,
  "inactive": ({ threshold }: Numbers<"threshold">) =>
    `The pool needs no more than its activationThreshold of ${threshold}, so KEDA takes it for inactive. ` +
    "With no minReplicaCount, KEDA then scales it to zero.",
  "size": ({ stated, size }: Numbers<"stated" | "size">) =>
    `nodeMaxSessions is ${stated}, but the Nodes take ${plural(size, "session")} at once. So too ` +
    (size < stated ? "few are started." : "many are started, unless they drain after fewer sessions."),
  "counts-sessions": ({ stated }: Numbers<"stated">) =>
    `nodeMaxSessions is ${stated}, but KEDA's number counts each running session as a whole Node.`,
  "keda-spares": () => "spareNodes is ignored, because KEDA's number has no spare Nodes.",

  "idle": () =>
    "They are idle, and are not spare Nodes. A minReplicaCount or a cron trigger may keep them, or their " +
    "tests gave up, or the strategy started too many.",
  "drained": () => "They have no session and take none, but each still holds a pod.",
};

export type GridEvidence = DataOf<typeof GRID_EVIDENCE>;
