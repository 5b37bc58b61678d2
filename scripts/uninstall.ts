// Removes what `deno task install` put in place.
import { existsSync } from "node:fs";
import { BIN, COMMAND, LIB } from "./installed.ts";

const present = [COMMAND, LIB].filter((path) => existsSync(path));
for (const path of present) {
  await Deno.remove(path, { recursive: true });
  console.log("%s", `Removed ${path}`);
}
if (present.length === 0) {
  console.log("%s", `Nothing is installed in ${BIN}. For another place, set DENO_INSTALL_ROOT.`);
}
