// Installs the built file with the Deno that built it, so that the command outlives both the clone and an npx cache.
import { basename, delimiter, dirname, join, resolve } from "node:path";
import { BUNDLE } from "./deno.ts";

const NAME = "selenium-grid-scaler";

// As for `deno install`, the variable may name the folder itself or its parent.
const root = resolve(Deno.env.get("DENO_INSTALL_ROOT") || join(Deno.env.get("HOME")!, ".deno"));
const bin = basename(root) === "bin" ? root : join(root, "bin");
const lib = join(dirname(bin), "lib", NAME);
await Promise.all([bin, lib].map((folder) => Deno.mkdir(folder, { recursive: true })));

const installed: string[] = [];
for (const source of ["scripts/launch.sh", Deno.execPath(), BUNDLE]) {
  const path = join(lib, basename(source));
  // A file that is running cannot be overwritten, but it can be replaced.
  await Deno.copyFile(source, `${path}.new`);
  await Deno.rename(`${path}.new`, path);
  installed.push(`'${path.replaceAll("'", `'\\''`)}'`);
}
await Deno.writeTextFile(join(bin, NAME), `#!/bin/sh\nexec /bin/sh ${installed.join(" ")} "$@"\n`, {
  mode: 0o755,
});

console.log("%s", `Installed ${join(bin, NAME)}`);
if (!Deno.env.get("PATH")?.split(delimiter).includes(bin)) console.log("%s", `Add ${bin} to your PATH.`);
