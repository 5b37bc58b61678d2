import assert from "node:assert/strict";
import { cpSync, readdirSync } from "node:fs";
import config from "../../deno.json" with { type: "json" };
import { BUNDLE } from "../../scripts/deno.ts";
import { VARIABLES } from "../../src/cli/permissions.ts";
import { fakeGrid, queueOf } from "../support/grid.ts";
import { cloneTo, documented, shell, smokeTest } from "../support/packaging.ts";
import { mustRun, ROOT, run, tempDir } from "../support/process.ts";
import { runScaler } from "../support/scaler.ts";

const FIRST_RELEASE = "4a4578f";
const HAS_HISTORY = (await run(["git", "cat-file", "-e", FIRST_RELEASE])).code === 0;

/** A machine with an empty install root, and a clone whose version no release has. */
function machine() {
  const dir = tempDir();
  const [root, clone] = [`${dir.path}/it's here`, cloneTo(`${dir.path}/clone`)];
  const version = `${config.version}-next`;
  Deno.writeTextFileSync(`${clone}/deno.json`, JSON.stringify({ ...config, version }));
  const command = [`${root}/bin/selenium-grid-scaler`];
  return {
    ...dir,
    clone,
    version,
    command,
    sh: (commands, cwd = clone) => shell(commands, cwd, { DENO_INSTALL_ROOT: root }),
    installedFiles: () =>
      readdirSync(root, { recursive: true, withFileTypes: true }).filter((entry) => !entry.isDirectory())
        .map(({ name }) => name).sort(),
    async firstRelease() {
      const path = `${dir.path}/first`;
      await shell(`mkdir "$TO" && git archive ${FIRST_RELEASE} | tar -x -C "$TO"`, ROOT, { TO: path });
      return path;
    },
  };
}

Deno.test("the installed command outlives its clone, needs no Deno on the PATH, and can be removed", async () => {
  using host = machine();
  await host.sh(documented("The installed command"));
  Deno.removeSync(host.clone, { recursive: true });
  const env = { PATH: "/none", DENO_DIR: `${host.path}/empty` };
  const { listening } = await smokeTest(
    host.command,
    { ...env, SE_GRID_ALLOWED_HOSTS: "hub" },
    { cwd: host.path },
  );
  assert.deepEqual([listening.anyHost, listening.anyFile], [false, false]);
  assert.match(await mustRun([...host.command, "demo"], { cwd: host.path, env }), /METRIC/);

  await host.sh(documented("Uninstalling without the clone"), host.path);
  assert.deepEqual(host.installedFiles(), []);
});

Deno.test("the installed command upgrades while it runs, and uninstalls (needs the git history)", {
  ignore: !HAS_HISTORY,
}, async () => {
  using host = machine();
  using grid = await fakeGrid(queueOf(2));
  await host.sh("deno task install", await host.firstRelease());
  const files = host.installedFiles();
  await using old = await runScaler({}, { command: host.command });

  await host.sh(documented("The installed command"));
  assert.equal(await old.metric(grid.chrome), 2);
  assert.equal((await smokeTest(host.command)).listening.version, host.version);
  assert.deepEqual(host.installedFiles(), files);

  await host.sh(documented("Uninstalling the command"));
  assert.deepEqual(host.installedFiles(), []);
  assert.match(await host.sh(documented("Uninstalling the command")), /Nothing is installed/);
});

for (const upgrade of [false, true]) {
  const what = upgrade ? "over the first release (needs the git history)" : "alone, and again";
  Deno.test(
    `the built file installs ${what}, and uninstalls`,
    { ignore: upgrade && !HAS_HISTORY },
    async () => {
      using host = machine();
      const folder = `${host.path}/kept`;
      const install = async (clone, commands) => {
        await host.sh(documented("The built file"), clone);
        cpSync(`${clone}/${BUNDLE}`, `${folder}/selenium-grid-scaler.js`);
        await host.sh(commands, folder);
      };
      const today = documented("Installing or upgrading the file");
      if (upgrade) {
        const first = await host.firstRelease();
        await install(
          first,
          Deno.readTextFileSync(`${first}/README.md`).match(/^deno install (?:.*\\\n)*.*$/m)[0],
        );
      } else await install(host.clone, today);
      await install(host.clone, today);

      const { listening } = await smokeTest(host.command, { PATH: await host.sh('printf %s "$PATH"') });
      assert.deepEqual([listening.version, listening.anyFile], [host.version, false]);
      assert.ok(Deno.readTextFileSync(host.command[0]).includes(VARIABLES.join()));

      await host.sh(documented("Uninstalling the file"), folder);
      assert.deepEqual([host.installedFiles(), readdirSync(folder)], [[], []]);
    },
  );
}
