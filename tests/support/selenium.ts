// A real Selenium Grid on loopback. Its Nodes relay to a tiny WebDriver stand-in, which makes sessions cheap.
import { existsSync } from "node:fs";
import { dataFile } from "./data.ts";
import { freePort, mustRun, need, ROOT, start, tempDir, until } from "./process.ts";

const JARS = `${ROOT}.cache/selenium`;
const JVM = ["-Xmx512m", "-XX:+UseSerialGC"];
const LOOPBACK = "http://127.0.0.1";
const READY_WITHIN = 120_000;
/** What a real Chromium's session reports, and so what a real Grid has to show of each. */
const SESSION = JSON.parse(
  JSON.parse(dataFile("captures/standalone-real-chromium.json")).data.nodesInfo.nodes[0].sessions[0]
    .capabilities,
);

/** The folder of Selenium's jars. The first use fetches them from Maven Central. */
export async function seleniumJars() {
  if (!existsSync(JARS)) {
    await need("mvn", "Maven");
    const pom = `${ROOT}tests/support/selenium.pom.xml`;
    await mustRun([
      "mvn",
      "-q",
      "-B",
      "-f",
      pom,
      "dependency:copy-dependencies",
      `-DoutputDirectory=${JARS}.part`,
    ]);
    Deno.renameSync(`${JARS}.part`, JARS);
  }
  return JARS;
}

/** The java command with Selenium on its class path. */
export async function java(...flags) {
  await need("java", "a JDK, 25 or later");
  return ["java", ...flags, "-cp", `${await seleniumJars()}/*`];
}

export class RealGrid {
  #parts = new AsyncDisposableStack();
  #dir = this.#parts.use(tempDir());
  #hangUp = new AbortController();
  #driver = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, async (request) => {
    if (request.method !== "POST") {
      return Response.json({ value: request.method === "GET" ? { ready: true } : null });
    }
    const { alwaysMatch, firstMatch } = (await request.json()).capabilities;
    await this.onBrowserStart();
    return Response.json({
      value: {
        sessionId: crypto.randomUUID(),
        capabilities: { ...SESSION, ...alwaysMatch, ...firstMatch?.[0] },
      },
    });
  });
  #bus = [
    "--publish-events",
    `tcp://127.0.0.1:${freePort()}`,
    "--subscribe-events",
    `tcp://127.0.0.1:${freePort()}`,
  ];
  #port = freePort();
  #fetchOptions = {};
  #jit;
  base = `${LOOPBACK}:${this.#port}`;
  /** A relayed session starts only when this has resolved, so a test can hold a browser in its start. */
  onBrowserStart = () => {};

  /** Tests start faster without Java's optimising compiler; a benchmark wants it. */
  constructor({ optimise = false } = {}) {
    this.#jit = optimise ? [] : ["-XX:TieredStopAtLevel=1"];
  }

  get url() {
    return `${this.base}/graphql`;
  }

  /** Gives the hub's process. */
  async hub(...flags) {
    const process = await this.#role("hub", this.#port, [...this.#bus, ...flags]);
    await this.#answering(process);
    return process;
  }

  /** Behind HTTPS, a password and a sub-path. */
  async standalone(config, { cert, key, ca, username, password }) {
    this.base = `https://localhost:${this.#port}/selenium`;
    this.#fetchOptions = {
      client: Deno.createHttpClient({ caCerts: [ca] }),
      headers: { authorization: `Basic ${btoa(`${username}:${password}`)}` },
    };
    const tls = [
      "--https-certificate",
      this.#dir.write("cert", cert),
      "--https-private-key",
      this.#dir.write("key", key),
    ];
    const access = ["--username", username, "--password", password, "--sub-path", "/selenium"];
    await this.#answering(
      await this.#role("standalone", this.#port, [...tls, ...access, ...this.#nodeFlags(config)]),
    );
  }

  /** Gives the Distributor's process. */
  async distributed() {
    const [sessions, queue, distributor] = [freePort(), freePort(), freePort()];
    const stores = ["--sessions", `${LOOPBACK}:${sessions}`, "--sessionqueue", `${LOOPBACK}:${queue}`];
    await this.#role("event-bus", freePort(), this.#bus);
    await this.#role("sessions", sessions, this.#bus);
    await this.#role("sessionqueue", queue, []);
    const process = await this.#role("distributor", distributor, [
      ...this.#bus,
      "--bind-bus",
      "false",
      ...stores,
    ]);
    await this.#answering(
      await this.#role("router", this.#port, [...stores, "--distributor", `${LOOPBACK}:${distributor}`]),
    );
    return process;
  }

  /** The TOML for slots that relay to the stand-in: pairs of a number and a stereotype. */
  relay(...slots) {
    return `[relay]
      url = "${LOOPBACK}:${this.#driver.addr.port}"
      status-endpoint = "/status"
      protocol-version = "HTTP/1.1"
      configs = [${
        slots.map(([count, stereotype]) => `"${count}", '${JSON.stringify(stereotype)}'`).join(", ")
      }]`;
  }

  /** Starts a Node, and gives its process with its `port`. */
  async startNode(config, { maxSessions = 1, drainAfter = 0, flags = [] } = {}) {
    const port = freePort();
    const process = await this.#role("node", port, [
      ...this.#bus,
      "--grid-url",
      this.base,
      "--max-sessions",
      `${maxSessions}`,
      "--drain-after-session-count",
      `${drainAfter}`,
      ...flags,
      ...this.#nodeFlags(config),
    ]);
    return Object.assign(process, { port });
  }

  /** Starts a Node, and waits until the Grid lists it. */
  async node(config, options) {
    const process = await this.startNode(config, options);
    await process.ready("the Node to register", () => this.lists(process), READY_WITHIN);
    return process;
  }

  /** What the Grid says of a started Node, if it lists it. */
  async lists({ port }) {
    return (await this.state()).nodes.find(({ uri }) => uri.endsWith(`:${port}`));
  }

  /** Sends a real new-session request. It resolves when the session has started, with a way to end it. */
  session(capabilities) {
    const started = this.#send("POST", "/session", { capabilities: { alwaysMatch: capabilities } }).then(
      ({ value }) => {
        if (!value.sessionId) throw new Error(`no session: ${value.message}`);
        const command = (method, path, body) =>
          this.#send(method, `/session/${value.sessionId}${path}`, body);
        return { capabilities: value.capabilities, command, quit: () => command("DELETE", "") };
      },
    );
    // A test may leave it waiting.
    started.catch(() => {});
    return started;
  }

  /** What the Grid itself says, for tests to wait on. */
  async state() {
    const query = "{ nodesInfo { nodes { uri status sessionCount } } grid { sessionQueueSize } }";
    const { data } = await this.#send("POST", "/graphql", { query });
    return { nodes: data.nodesInfo.nodes, queued: data.grid.sessionQueueSize };
  }

  queued(count) {
    return until(`${count} queued requests`, async () => (await this.state()).queued === count, READY_WITHIN);
  }

  /** Hangs up on every waiting request, which takes it off the queue. */
  hangUp() {
    this.#hangUp.abort();
    this.#hangUp = new AbortController();
  }

  async [Symbol.asyncDispose]() {
    this.hangUp();
    await this.#parts.disposeAsync();
    await this.#driver.shutdown();
  }

  async #send(method, path, body) {
    const headers = { "content-type": "application/json; charset=utf-8", ...this.#fetchOptions.headers };
    const options = {
      ...this.#fetchOptions,
      method,
      headers,
      body: JSON.stringify(body),
      signal: this.#hangUp.signal,
    };
    return await (await fetch(this.base + path, options)).json();
  }

  #answering(process) {
    return process.ready("the Grid to answer", () => this.state().catch(() => false), READY_WITHIN);
  }

  #nodeFlags(config) {
    const file = this.#dir.write(
      `${crypto.randomUUID()}.toml`,
      `[node]\nregister-cycle = 1\nsession-timeout = 3600\n${config}`,
    );
    return [
      "--selenium-manager",
      "false",
      "--detect-drivers",
      "false",
      "--override-max-sessions",
      "true",
      "--config",
      file,
    ];
  }

  async #role(role, port, flags) {
    const common = ["--host", "127.0.0.1", "--bind-host", "true", "--port", `${port}`, "--tracing", "false"];
    const patient = ["hub", "standalone", "sessionqueue"].includes(role)
      ? ["--session-request-timeout", "3600"]
      : [];
    const command = [
      ...await java(...JVM, ...this.#jit),
      "org.openqa.selenium.grid.Main",
      role,
      ...common,
      ...patient,
      ...flags,
    ];
    return this.#parts.use(start(command, { env: { SE_OFFLINE: "true", SE_AVOID_STATS: "true" } }));
  }
}
