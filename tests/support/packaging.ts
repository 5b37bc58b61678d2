import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { dirname } from "node:path";
import { fakeGrid, queueOf } from "./grid.ts";
import { mustRun, ROOT } from "./process.ts";
import { runScaler } from "./scaler.ts";

/** The first block of commands under this heading of docs/install.md. */
export function documented(heading) {
  const section = Deno.readTextFileSync(`${ROOT}docs/install.md`).split(/^#+ /m)
    .find((text) => text.startsWith(`${heading}\n`));
  return section.match(/^```sh\n(.*?)^```$/ms)[1];
}

/** Runs commands that must succeed, with the tests' own Deno first on the PATH. */
export function shell(commands, cwd, env = {}) {
  const PATH = `${dirname(Deno.execPath())}:${Deno.env.get("PATH")}`;
  return mustRun(["bash", "-ec", commands], { cwd, env: { PATH, ...env } });
}

/** Copies what the tasks need of the working tree to `path`, and gives that. */
export function cloneTo(path) {
  for (const name of ["deno.json", "deno.lock", "proto", "scripts", "src", "workers"]) {
    cpSync(ROOT + name, `${path}/${name}`, { recursive: true });
  }
  return path;
}

/** The command must serve a right number with no warning, and stop cleanly. */
export async function smokeTest(command, env = {}, options = {}) {
  using grid = await fakeGrid(queueOf(3));
  await using scaler = await runScaler({ SE_GRID_URL: grid.url, ...env }, { command, ...options });
  assert.equal((await scaler.poll(grid.chrome)).metric, 3);
  assert.equal((await scaler.kill("SIGTERM")).code, 0);
  assert.deepEqual(scaler.logs().filter(({ level }) => level !== "info"), []);
  return scaler;
}
