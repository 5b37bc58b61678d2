// The model's Grid: a queue, and Nodes whose free slots take from it.
import { capabilitiesOf } from "../../src/counting/capabilities.ts";
import { gridMatches } from "../../src/counting/grid_matcher.ts";
import { SnapshotBuilder } from "../../src/snapshot/builder.ts";

/** Seconds after which the Grid fails a request. */
export const REQUEST_TIMEOUT = 300;

/** Seconds for which the Grid shows a session without its id. */
const BROWSER_START = 2;

export const runs = (stereotype, request) => gridMatches(capabilitiesOf(stereotype), capabilitiesOf(request));

export class ModelGrid {
  nodes = new Set();
  queue = [];
  #ids = 0;

  /** `sessionsLeft` is how many it takes before it drains. */
  register(stereotype, slots, sessionsLeft = Infinity) {
    const read = capabilitiesOf(stereotype);
    const node = {
      id: `node-${this.#ids++}`,
      stereotype,
      read,
      slots,
      sessionsLeft,
      sessions: [],
      used: false,
    };
    this.nodes.add(node);
    return node;
  }

  /** `then` hears when the test has ended, or has given up waiting. */
  request(capabilities, seconds, now, then) {
    const request = { capabilities, read: capabilitiesOf(capabilities), seconds, asked: now, then };
    this.queue.push(request);
    return request;
  }

  /** Ends the sessions that are over. */
  finish(now) {
    for (const node of this.nodes) {
      const over = node.sessions.filter(({ ends }) => ends <= now);
      node.sessions = node.sessions.filter(({ ends }) => ends > now);
      for (const { then } of over) then(true);
    }
  }

  /** Gives each request the least loaded Node that can run it, as the Distributor does. */
  distribute(now) {
    let free = [...this.nodes].filter((node) => node.sessionsLeft > 0 && node.sessions.length < node.slots);
    this.queue = this.queue.filter((request) => {
      const [node] = free.filter(({ read }) => gridMatches(read, request.read))
        .sort((a, b) => a.sessions.length / a.slots - b.sessions.length / b.slots);
      if (!node) {
        if (now - request.asked >= REQUEST_TIMEOUT) request.then(false);
        return now - request.asked < REQUEST_TIMEOUT;
      }
      Object.assign(request, { id: `session-${this.#ids++}`, started: now, ends: now + request.seconds });
      node.sessions.push(request);
      node.used = true;
      if (--node.sessionsLeft === 0 || node.sessions.length === node.slots) {
        free = free.filter((each) => each !== node);
      }
      return false;
    });
  }

  snapshot(keys, now) {
    const builder = new SnapshotBuilder(keys);
    for (const { id, stereotype, slots, sessions, sessionsLeft } of this.nodes) {
      Object.assign(builder.slots({ ...stereotype }), { total: slots, busy: sessions.length });
      const status = sessionsLeft > 0 ? "UP" : "DRAINING";
      const sessionIds = sessions.map(({ id, started }) => now - started < BROWSER_START ? "reserved" : id);
      builder.addNode({ id, status, maxSession: slots, sessionCount: sessions.length, sessionIds });
    }
    builder.endNodes();
    for (const { capabilities } of this.queue) builder.addRequest(capabilities);
    return builder.build();
  }
}
