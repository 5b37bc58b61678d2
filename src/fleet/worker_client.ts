import type { Operations, Reply, Request } from "../../workers/messages.ts";
import { WORKER_URL } from "../../workers/url.ts";
import { ScalerError } from "../base/errors.ts";
import { log } from "../base/log.ts";

/** Seconds for which a Worker may leave calls unanswered, without working on them, before it counts as dead. */
const PATIENCE = 5;

/** One life of the counting Worker. Once it has stopped, its snapshots are gone and every call fails. */
export class WorkerClient {
  readonly #worker = new Worker(WORKER_URL, { type: "module", deno: { permissions: "none" } });
  readonly #pending = new Map<number, PromiseWithResolvers<unknown>>();
  readonly #watchdog = setInterval(() => this.#checkProgress(), 1000);
  readonly #outbox: Request[] = [];
  /** The Worker raises this flag while it works. However long that takes, it is alive. */
  readonly #working = new Int32Array(new SharedArrayBuffer(4));
  #soon: NodeJS.Immediate | undefined;
  #calls = 0;
  #silence = 0;
  #stopped = false;

  constructor() {
    this.#worker.postMessage(this.#working);
    this.#worker.onmessage = ({ data: replies }: MessageEvent<Reply[]>) => {
      this.#silence = 0;
      for (const [call, value, reason] of replies) {
        const pending = this.#pending.get(call);
        this.#pending.delete(call);
        if (reason) pending?.reject(new ScalerError(reason, value as string));
        else pending?.resolve(value);
      }
    };
    this.#worker.onerror = (event) => {
      // Otherwise the Worker's error ends the process.
      event.preventDefault();
      this.#die("crashed");
    };
  }

  get stopped(): boolean {
    return this.#stopped;
  }

  /** It has had calls for a whole tick of the watchdog, and has neither answered nor worked on them. */
  get isStuck(): boolean {
    return this.#silence > 1;
  }

  /** An ArrayBuffer among the arguments is moved, not copied. */
  call<Name extends keyof Operations>(
    operation: Name,
    ...[snapshot, argument]: Parameters<Operations[Name]>
  ): Promise<ReturnType<Operations[Name]>> {
    if (this.#stopped) return Promise.reject(lost());
    const pending = Promise.withResolvers<unknown>();
    this.#pending.set(++this.#calls, pending);
    this.#outbox.push([this.#calls, operation, snapshot, argument]);
    // Waking the Worker costs more than reading a small response, so chunks travel a few at a time.
    if (operation !== "push" || this.#outbox.length > 2) this.#send();
    else this.#soon ??= setImmediate(() => this.#send());
    return pending.promise as Promise<never>;
  }

  /** For an operation that has no result. It travels with the next call, or within a second. */
  tell<Name extends "open" | "drop">(
    operation: Name,
    ...[snapshot, argument]: Parameters<Operations[Name]>
  ): void {
    if (!this.#stopped) this.#outbox.push([0, operation, snapshot, argument]);
  }

  stop(): void {
    this.#stopped = true;
    this.#worker.terminate();
    clearInterval(this.#watchdog);
    for (const pending of this.#pending.values()) pending.reject(lost());
    this.#pending.clear();
  }

  #send(): void {
    clearImmediate(this.#soon);
    this.#soon = undefined;
    const requests = this.#outbox.splice(0);
    const chunks = requests.map((request) => request[3]).filter((argument) =>
      argument instanceof ArrayBuffer
    );
    if (requests.length > 0) this.#worker.postMessage(requests, chunks);
  }

  // Ticks are counted, not time, so that a paused process does not blame its Worker.
  #checkProgress(): void {
    this.#send();
    if (this.#pending.size === 0 || Atomics.load(this.#working, 0) === 1) this.#silence = 0;
    else if (++this.#silence > PATIENCE) this.#die("stopped answering");
  }

  #die(how: string): void {
    log.error("the counting Worker died; the next poll starts another", { how });
    this.stop();
  }
}

function lost(): ScalerError {
  return new ScalerError(
    "internal",
    "could not be counted: the counting Worker died; the next poll starts another",
  );
}
