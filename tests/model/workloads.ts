// The model's KEDA, HPA and kubelet: how a metric becomes pods, and pods become Nodes. All times are seconds.
import type { Metadata } from "../../src/keda/protocol.ts";
import type { Json, ModelNode } from "./grid.ts";
import type { World } from "./world.ts";

const RANDOM = "bcdfghjklmnpqrstvwxz2456789";
/** From a drained Node's last session until it leaves the Grid. */
const EXIT = 4;
const HPA_INTERVAL = 15;
/** KEDA's cooldownPeriod, and the HPA's scale-down window. */
const COOLDOWN = 300;

/** A ScaledJob or ScaledObject, and its pods. An event may change any of this while the model runs. */
class Settings {
  name = "pool";
  namespace = "selenium";
  kind: "job" | "replica" = "job";
  /** That of its trigger, or of each of several. */
  metadata: Metadata | Metadata[] = {};
  /** The stereotype that its pods register, or several. */
  image: Json | Json[] = {};
  /** `accurate` before KEDA 2.19 fills the pool once the metric and the running Jobs pass its maximum. */
  strategy: "default" | "accurate" | "accurate before 2.19" | "eager" = "default";
  calculation: "max" | "sum" = "max";
  /** The place of a trigger that has `useCachedMetrics`, which the HPA does not poll. */
  cached = -1;
  interval = 30;
  max = 100;
  slots = 1;
  /** The sessions after which a Job's Node drains. By default, as many as it has slots. */
  drainAfter: number | undefined;
  /**
   * How long a pod is Pending, how long it then takes to register, and how long it outlives its Node.
   * Of several times for Pending, each pod takes one at random.
   */
  pending: number | readonly number[] = 8;
  registering = 15;
  linger = 0;
  /** A Job is pending whenever its Node is not on the Grid, as with `pendingPodConditions: [Ready]`. */
  untilReady = false;
  /** It has the recommended hooks: a pod stays Pending until its Node has registered, and an evicted one drains. */
  hooks = false;
  /** How long a Job that has had no test stays. */
  idleDrain = Infinity;
  /** How long a Node keeps a session that it hears nothing of. */
  sessionTimeout = 300;
  /** Its Nodes register their pod's name, which for replicas is this Deployment's, or else the resource's. */
  named = true;
  deployment: string | undefined;
  /** Its pods stay Pending. */
  broken = false;
  /** KEDA does not poll it. */
  paused = false;
}
export type PoolSpec = Partial<Settings>;

export interface Pod {
  readonly name: string;
  readonly image: Json | Json[];
  readonly created: number;
  readonly pending: number;
  /** When it stops being Pending, when its Node registers and leaves, and when it ends. */
  runs?: number;
  registered?: number;
  leaves?: number;
  ends?: number;
  node?: ModelNode;
}

export abstract class Workload extends Settings {
  pods: Pod[] = [];
  /** Every pod that it has had. */
  readonly history: Pod[] = [];
  readonly world: World;
  readonly phase: number;
  readonly #metrics: number[] = [];

  constructor(spec: PoolSpec, world: World) {
    super();
    Object.assign(this, spec);
    this.world = world;
    this.phase = world.random.between(0, this.interval - 1);
  }

  abstract scale(now: number): Promise<void>;

  get busyNodes(): number {
    return this.pods.filter(({ node }) => node?.sessions.length).length;
  }

  /** Moves each pod on. */
  advance(now: number): void {
    const { grid } = this.world;
    for (const pod of this.pods) {
      if (
        pod.runs === undefined && now >= pod.created + pod.pending && !this.broken && this.world.hasQuota()
      ) {
        pod.runs = now;
      }
      if (!pod.node && now >= pod.runs! + this.registering) {
        const names = this.named && { "se:containerName": pod.name, "container:hostname": pod.name };
        const sessions = this.kind === "job" ? this.drainAfter ?? this.slots : Infinity;
        pod.node = grid.register(
          [pod.image].flat().map((each) => ({ ...each, ...names })),
          this.slots,
          sessions,
        );
        pod.registered = now;
      }
      const { node } = pod;
      if (!node) continue;
      if (!node.used && now - pod.registered! >= this.idleDrain) node.sessionsLeft = 0;
      if (node.sessionsLeft === 0 && node.sessions.length === 0) pod.leaves ??= now + EXIT;
      if (now >= pod.leaves!) grid.remove(node);
      if (now >= pod.leaves! + this.linger) pod.ends = now;
    }
    this.pods = this.pods.filter(({ ends }) => ends === undefined);
  }

  /** Evicts the pods that run a test, as `kubectl drain` does. */
  evict(): void {
    for (const pod of this.pods.filter(({ node }) => node?.sessions.length)) {
      if (this.hooks) pod.node!.sessionsLeft = 0;
      else pod.leaves = this.world.now;
    }
  }

  /** What KEDA makes of its triggers' answers. Undefined if a call failed. */
  protected async poll(byHpa = false): Promise<{ metric: number; active: boolean } | undefined> {
    const metrics: number[] = [];
    let isActive = false;
    for (const [i, scalerMetadata] of [this.metadata].flat().entries()) {
      if (!byHpa || i !== this.cached) {
        const ref = { namespace: this.namespace, name: this.name, scalerMetadata };
        const answer = await this.world.poll(ref, this);
        if (!answer) return undefined;
        this.#metrics[i] = answer.active || this.kind === "replica" ? answer.metric : 0;
        isActive ||= answer.active;
      }
      metrics.push(this.#metrics[i] ?? 0);
    }
    const metric = this.calculation === "sum" ? metrics.reduce((a, b) => a + b) : Math.max(...metrics);
    this.world.options.onPoll?.(this, { metric, active: isActive }, this.world);
    return { metric, active: isActive };
  }

  protected start(count: number, now: number, parent: () => string): void {
    for (let i = 0; i < count; i++) {
      const pending = typeof this.pending === "number" ? this.pending : this.world.names.pick(this.pending);
      const pod = { name: this.generated(parent()), image: this.image, created: now, pending };
      this.pods.push(pod);
      this.history.push(pod);
    }
  }

  protected generated(name: string): string {
    return `${name}-`.slice(0, 58) + this.world.names.text(5, RANDOM);
  }
}

export class ScaledJob extends Workload {
  async scale(now: number): Promise<void> {
    const answer = now % this.interval === this.phase && await this.poll();
    if (!answer || !answer.active) return;
    const [wanted, running] = [Math.min(answer.metric, this.max), this.pods.length];
    const pending =
      this.pods.filter(({ runs, node }) =>
        this.untilReady ? !this.world.grid.nodes.has(node!) : this.hooks ? !node : runs === undefined
      ).length;
    const count = {
      "default": wanted - running,
      "accurate": wanted + running - pending > this.max ? this.max - running : wanted - pending,
      "accurate before 2.19": wanted + running > this.max ? this.max - running : wanted - pending,
      "eager": Math.min(wanted, this.max - running - pending),
    }[this.strategy];
    this.start(count, now, () => this.generated(this.name));
  }
}

export class ScaledObject extends Workload {
  readonly #hash = this.world.names.text(10, "456789bcdf");
  #lastActive = -Infinity;
  #advice: { at: number; advised: number }[] = [];

  async scale(now: number): Promise<void> {
    const polled = now % this.interval === this.phase && await this.poll();
    if (polled) {
      if (polled.active) this.#lastActive = now;
      if (polled.active && this.pods.length === 0) this.#resize(1, now);
      if (now - this.#lastActive > COOLDOWN) this.#resize(0, now);
    }
    const { length } = this.pods;
    const read = length > 0 && now % HPA_INTERVAL === (this.phase + 7) % HPA_INTERVAL &&
      await this.poll(true);
    if (!read) return;
    const advised = Math.abs(read.metric - length) * 10 <= length ? length : Math.max(1, read.metric);
    this.#advice = [...this.#advice.filter(({ at }) => now - at < COOLDOWN), { at: now, advised }];
    const kept = Math.min(length, Math.max(...this.#advice.map(({ advised }) => advised)));
    this.#resize(Math.max(kept, Math.min(advised, Math.max(2 * length, length + 4), this.max)), now);
  }

  /** Idle pods go first, which is what a drain hook comes to. So a test is killed only by a number that is too low. */
  #resize(size: number, now: number): void {
    this.start(size - this.pods.length, now, () => `${this.deployment ?? this.name}-${this.#hash}`);
    const worth = ({ node }: Pod) => node ? 1 + Math.sign(node.sessions.length) : 0;
    for (const pod of this.pods.sort((a, b) => worth(b) - worth(a)).splice(size)) {
      pod.ends = now;
      if (pod.node) this.world.grid.remove(pod.node);
    }
  }
}
