import { DAY_POOLS, STATIC_NODE, type Suite, SUITES, USAGE_TAG } from "./day.ts";
import { sampleResponse } from "./sample_grid.ts";

// All times are milliseconds.
const MINUTE = 60_000;
/** From a pod's start until its Node is on the Grid. */
const ARRIVAL = 20_000;
const REQUEST_TIMEOUT = 5 * MINUTE;
/** The letters of which Kubernetes makes the ends of pods' names. */
const LETTERS = "bcdfghjklmnpqrstvwxz";

interface Test {
  readonly id: number;
  readonly suite: Suite;
  readonly asked: number;
}

interface Pod {
  readonly id: number;
  /** Undefined for the static Node. */
  readonly pool?: string;
  readonly stereotype: Record<string, string>;
  registers: number;
  session?: { test: Test; ends: number } | undefined;
}

/** Plays the Grid, its tests and KEDA for the demo, so that the scaler's numbers have an effect. */
export class SampleCluster {
  #pods: Pod[] = [{ id: 0, stereotype: STATIC_NODE, registers: 0 }];
  #queue: Test[] = [];
  #ids = 0;
  #now = 0;

  advance(now: number): void {
    this.#now = now;
    // A Job ends with its one test.
    this.#pods = this.#pods.filter(({ pool, session }) => !(pool && session && session.ends <= now));
    for (const pod of this.#pods) {
      if (pod.session && pod.session.ends <= now) pod.session = undefined;
      const isPending = pod.pool && pod.registers >= now && DAY_POOLS[pod.pool]!.isBroken?.(now / MINUTE);
      if (isPending) pod.registers = now + ARRIVAL;
    }

    const tests = [...this.#queue, ...this.#pods.flatMap(({ session }) => session?.test ?? [])];
    for (const suite of SUITES) {
      const lacking = suite.threads(now / MINUTE) - tests.filter((test) => test.suite === suite).length;
      for (let i = 0; i < lacking; i++) this.#queue.push({ id: ++this.#ids, suite, asked: now });
    }
    this.#queue = this.#queue.filter((test) => !this.#start(test) && now - test.asked < REQUEST_TIMEOUT);
  }

  /** Makes Jobs as KEDA's default strategy does. */
  scale(pool: string, metric: number): void {
    const { metadata: { priority: _, ...browser }, version, minimum } = DAY_POOLS[pool]!;
    const wanted = Math.max(metric, minimum?.(this.#now / MINUTE) ?? 0);
    for (let jobs = this.#pods.filter((pod) => pod.pool === pool).length; jobs < wanted; jobs++) {
      const id = ++this.#ids;
      const suffix = [...id.toString(20).padStart(5, "0")].map((digit) => LETTERS[parseInt(digit, 20)]).join(
        "",
      );
      const stereotype = {
        ...browser,
        browserVersion: version,
        "se:containerName": `${pool}-${suffix}-w2x7q`,
      };
      this.#pods.push({ id, pool, stereotype, registers: this.#now + ARRIVAL });
    }
  }

  response(): string {
    const capabilitiesOf = ({ suite }: Test): Record<string, string> => ({
      ...suite.request,
      [USAGE_TAG]: suite.team,
    });
    const nodes = this.#nodes().map(({ id, stereotype, session }) => ({
      id: `${id}`,
      stereotype,
      sessions: session ? [{ id: `${session.test.id}`, capabilities: capabilitiesOf(session.test) }] : [],
    }));
    return sampleResponse(nodes, this.#queue.map(capabilitiesOf));
  }

  #nodes(): Pod[] {
    return this.#pods.filter(({ registers }) => registers <= this.#now);
  }

  /** Gives the test a Node, if one that fits is free. It then runs for one to three minutes. */
  #start(test: Test): boolean {
    const fits = ({ stereotype, session }: Pod): boolean =>
      !session && Object.entries(test.suite.request).every(([key, value]) => stereotype[key] === value);
    const node = this.#nodes().find(fits);
    if (node) node.session = { test, ends: this.#now + MINUTE + test.id * 37_000 % (2 * MINUTE) };
    return node !== undefined;
  }
}
