// The model's KEDA, HPA and kubelet: how a metric becomes pods, and pods become Nodes.
const RANDOM = "bcdfghjklmnpqrstvwxz2456789";
/** Seconds from a drained Node's last session until its pod ends. */
const EXIT = 4;
const HPA_INTERVAL = 15;
/** Seconds of KEDA's cooldownPeriod, and of the HPA's scale-down window. */
const COOLDOWN = 300;

const DEFAULTS = {
  namespace: "selenium",
  strategy: "default",
  interval: 30,
  max: 100,
  slots: 1,
  pending: 8,
  registering: 15,
  /** A Job is pending until its Node has registered, as with `pendingPodConditions`. */
  untilReady: false,
  /** Seconds after which a Job that has had no test drains itself. */
  idleDrain: Infinity,
  /** Its Nodes register their pod's name. */
  named: true,
};

/** A resource with one trigger, and its pods. Its `image` is the stereotype that they register. */
class Workload {
  pods = [];
  /** Every pod that it has had. */
  history = [];
  deleted = false;
  /** The last answer to GetMetrics. */
  answer;

  constructor(spec, world) {
    Object.assign(this, DEFAULTS, spec, { world });
    this.phase = world.random.between(0, this.interval - 1);
  }

  /** Moves each pod on. */
  advance(now) {
    const { grid } = this.world;
    for (const pod of this.pods) {
      if (!pod.node && now >= pod.registers) {
        const names = this.named && { "se:containerName": pod.name, "container:hostname": pod.name };
        pod.node = grid.register({ ...pod.image, ...names }, this.slots, this.sessionsOfNode);
      }
      const { node } = pod;
      if (node && !node.used && now - pod.registers >= this.idleDrain) node.sessionsLeft = 0;
      if (node?.sessionsLeft === 0 && node.sessions.length === 0) pod.ends ??= now + EXIT;
      if (now >= pod.ends) grid.nodes.delete(node);
    }
    this.pods = this.pods.filter(({ ends }) => !(now >= ends));
  }

  get busyNodes() {
    return this.pods.filter(({ node }) => node?.sessions.length > 0).length;
  }

  async poll(now) {
    const ref = { namespace: this.namespace, name: this.name, scalerMetadata: this.metadata };
    this.answer = await this.world.call("GetMetrics", ref, this);
    const { demand: { active } } = await this.world.call("IsActive", ref, this);
    return { metric: this.answer.demand.metric, active, now };
  }

  start(count, now, parent) {
    for (let i = 0; i < count; i++) {
      const runs = now + this.pending;
      const pod = {
        name: this.generated(parent()),
        image: this.image,
        created: now,
        runs,
        registers: runs + this.registering,
      };
      this.pods.push(pod);
      this.history.push(pod);
    }
  }

  generated(name) {
    return `${name}-`.slice(0, 58) + this.world.random.text(5, RANDOM);
  }
}

export class ScaledJob extends Workload {
  get sessionsOfNode() {
    return this.slots;
  }

  async scale(now) {
    if (this.deleted || now % this.interval !== this.phase) return;
    const { metric, active } = await this.poll(now);
    const [wanted, running] = [Math.min(metric, this.max), this.pods.length];
    const pending = this.pods.filter((pod) => now < (this.untilReady ? pod.registers : pod.runs)).length;
    const count = {
      default: wanted - running,
      accurate: wanted + running - pending > this.max ? this.max - running : wanted - pending,
      eager: Math.min(wanted, this.max - running - pending),
    }[this.strategy];
    if (active) this.start(count, now, () => this.generated(this.name));
  }
}

export class ScaledObject extends Workload {
  sessionsOfNode = Infinity;
  #hash = this.world.random.text(10, "456789bcdf");
  #lastActive = -Infinity;
  #advice = [];

  get replicas() {
    return this.pods.filter(({ leaving }) => !leaving);
  }

  async scale(now) {
    if (this.deleted) return;
    if (now % this.interval === this.phase) {
      if ((await this.poll(now)).active) this.#lastActive = now;
      if (this.#lastActive === now && this.replicas.length === 0) this.#resize(1, now);
      if (now - this.#lastActive > COOLDOWN) this.#resize(0, now);
    }
    const { length } = this.replicas;
    if (length === 0 || now % HPA_INTERVAL !== (this.phase + 7) % HPA_INTERVAL) return;
    const { metric } = await this.poll(now);
    const advised = Math.abs(metric - length) * 10 <= length ? length : Math.max(1, metric);
    this.#advice = [...this.#advice.filter(({ at }) => now - at < COOLDOWN), { at: now, advised }];
    const kept = Math.min(length, Math.max(...this.#advice.map(({ advised }) => advised)));
    this.#resize(Math.max(kept, Math.min(advised, Math.max(2 * length, length + 4), this.max)), now);
  }

  /** Kubernetes takes the newest pods away, whether they are busy or not. Those drain first. */
  #resize(size, now) {
    this.start(size - this.replicas.length, now, () => `${this.deployment ?? this.name}-${this.#hash}`);
    for (const pod of this.replicas.slice(size)) {
      pod.leaving = true;
      if (pod.node) pod.node.sessionsLeft = 0;
      else Object.assign(pod, { ends: now, registers: Infinity });
    }
  }
}
