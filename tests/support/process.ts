import { setTimeout as delay } from "node:timers/promises";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));

/** Polls until `check` gives something truthy, and gives that. */
export async function until(what, check, timeout = 60_000) {
  const end = Date.now() + timeout;
  for (let pause = 5;; pause = Math.min(pause * 1.5, 250)) {
    const result = await check();
    if (result) return result;
    if (Date.now() > end) {
      throw new Error(`timed out waiting for ${typeof what === "function" ? what() : what}`);
    }
    await delay(pause);
  }
}

/** Runs a command to its end. */
export async function run([command, ...args], { input, ...options } = {}) {
  const child = new Deno.Command(command, {
    args,
    cwd: ROOT,
    stdin: input === undefined ? "null" : "piped",
    stdout: "piped",
    stderr: "piped",
    ...options,
  }).spawn();
  const output = child.output();
  if (input !== undefined) await new Blob([input]).stream().pipeTo(child.stdin).catch(() => {});
  const { code, stdout, stderr } = await output;
  return { code, stdout: new TextDecoder().decode(stdout), stderr: new TextDecoder().decode(stderr) };
}

/** Runs a command that must succeed, and gives its output. */
export async function mustRun(command, options) {
  const { code, stdout, stderr } = await run(command, options);
  if (code !== 0) throw new Error(`${command.join(" ")} exited with ${code}:\n${stderr}${stdout}`);
  return stdout;
}

/** Starts a command that runs until it is disposed of, and collects what it prints. */
export function start([command, ...args], options = {}) {
  const child = new Deno.Command(command, {
    args,
    cwd: ROOT,
    stdin: "null",
    stdout: "piped",
    stderr: "piped",
    ...options,
  }).spawn();
  const process = {
    pid: child.pid,
    output: "",
    status: undefined,
    kill(signal = "SIGKILL") {
      try {
        child.kill(signal);
      } catch { /* It has ended already. */ }
      return process.exited;
    },
    /** Waits for `check`, and fails at once if the process ends first. */
    ready: (what, check, timeout) =>
      until(() => `${what}:\n${process.output.slice(-3000)}`, () => {
        if (process.status) {
          throw new Error(`${command} ended before ${what}:\n${process.output.slice(-3000)}`);
        }
        return check();
      }, timeout),
    [Symbol.asyncDispose]: () => process.kill(),
  };
  const collect = async (stream) => {
    for await (const text of stream.pipeThrough(new TextDecoderStream())) process.output += text;
  };
  process.exited = Promise.all([child.status, collect(child.stdout), collect(child.stderr)])
    .then(([status]) => process.status = status);
  return process;
}

const givenPorts = new Set();

/** The kernel may offer a port again before its user has bound it, so none is given out twice. */
export function freePort() {
  using listener = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  const { port } = listener.addr;
  if (givenPorts.has(port)) return freePort();
  givenPorts.add(port);
  return port;
}

export function tempDir() {
  const path = Deno.makeTempDirSync({ prefix: "selenium-grid-scaler-" });
  return {
    path,
    write(name, text) {
      Deno.writeFileSync(`${path}/${name}`, typeof text === "string" ? new TextEncoder().encode(text) : text);
      return `${path}/${name}`;
    },
    [Symbol.dispose]: () => Deno.removeSync(path, { recursive: true }),
  };
}

/** The path of a program that a test needs. */
export async function need(program, source) {
  const { code, stdout } = await run(["sh", "-c", 'command -v "$0"', program]);
  if (code !== 0) throw new Error(`missing prerequisite: ${program} is not on the PATH; install ${source}`);
  return stdout.trim();
}

/** What Linux knows of a running process. */
export function usageOf(pid) {
  // Deno guards /proc even from --allow-read.
  const text = new TextDecoder().decode(
    new Deno.Command("sh", {
      args: ["-c", `cd /proc/${pid} && cat stat status && echo fds: $(ls fd | wc -l)`],
    }).outputSync().stdout,
  );
  const field = (name) => Number(text.match(new RegExp(`^${name}:\\s+(\\d+)`, "m"))[1]);
  const [user, system] = text.slice(text.indexOf(") ") + 2).split(" ").slice(11, 13).map(Number);
  return {
    cpuMs: (user + system) * 10,
    peakMiB: field("VmHWM") / 1024,
    residentMiB: field("VmRSS") / 1024,
    fds: field("fds"),
  };
}
