import type { Operations, Reply, Request } from "../../workers/messages.ts";
import { WORKER_URL } from "../../workers/url.ts";
import { ScalerError } from "../base/errors.ts";
import { log } from "../base/log.ts";

/** Seconds without a reply after which a Worker counts as dead. Its longest step takes a fraction of one. */
const PATIENCE = 5;

/** One life of the counting Worker. Once it has stopped, its snapshots are gone and every call fails. */
export class Counter {
  readonly #worker = new Worker(WORKER_URL, { type: "module", deno: { permissions: "none" } });
  readonly #pending = new Map<number, PromiseWithResolvers<unknown>>();
  readonly #watchdog = setInterval(() => this.#checkProgress(), 1000);
  readonly #outbox: Request[] = [];
  #soon: NodeJS.Immediate | undefined;
  #calls = 0;
  #silence = 0;
  #stopped = false;

  constructor() {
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

  /** An ArrayBuffer among the arguments is moved, not copied. */
  call<Name extends keyof Operations>(
    operation: Name,
    ...[snapshot, argument]: Parameters<Operations[Name]>
  ): Promise<Awaited<ReturnType<Operations[Name]>>> {
    if (this.#stopped) return Promise.reject(lost());
    const pending = Promise.withResolvers<unknown>();
    this.#pending.set(++this.#calls, pending);
    this.#outbox.push([this.#calls, operation, snapshot, argument]);
    // Waking the Worker costs more than counting a small Grid, so calls travel together. Only a count has a caller
    // waiting, and chunks go a few at a time, so that the Worker reads while more arrive.
    if (operation === "count" || this.#outbox.length > 3) this.#send();
    else if (operation !== "drop") this.#soon ??= setImmediate(() => this.#send());
    return pending.promise as Promise<never>;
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
    // A drop that no other call took along.
    this.#send();
    if (this.#pending.size > 0 && ++this.#silence > PATIENCE) this.#die("stopped answering");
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
