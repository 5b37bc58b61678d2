// Installs the built file with the Deno that built it, so that the command outlives both the clone and an npx cache.
// Run again, it upgrades.
import { basename, delimiter, join } from "node:path";
import { BUNDLE } from "./deno.ts";
import { BIN, COMMAND, LIB } from "./installed.ts";

await Promise.all([BIN, LIB].map((folder) => Deno.mkdir(folder, { recursive: true })));

// A file that is running cannot be overwritten, but it can be replaced. All are written before any is replaced,
// so a full disk leaves the earlier version whole.
const copies = ["scripts/launch.sh", Deno.execPath(), BUNDLE].map((source) => ({
  source,
  path: join(LIB, basename(source)),
}));
for (const { source, path } of copies) await Deno.copyFile(source, `${path}.new`);
const words = copies.map(({ path }) => `'${path.replaceAll("'", `'\\''`)}'`);
await Deno.writeTextFile(`${COMMAND}.new`, `#!/bin/sh\nexec /bin/sh ${words.join(" ")} "$@"\n`, {
  mode: 0o755,
});
for (const path of [...copies.map(({ path }) => path), COMMAND]) await Deno.rename(`${path}.new`, path);

console.log("%s", `Installed ${COMMAND}`);
if (!Deno.env.get("PATH")?.split(delimiter).includes(BIN)) console.log("%s", `Add ${BIN} to your PATH.`);
