// Where `deno task install` puts things.
import { basename, dirname, join, resolve } from "node:path";

const NAME = "selenium-grid-scaler";

// As for `deno install`, the variable may name the folder itself or its parent.
const root = resolve(Deno.env.get("DENO_INSTALL_ROOT") || join(Deno.env.get("HOME")!, ".deno"));

export const BIN = basename(root) === "bin" ? root : join(root, "bin");
export const COMMAND = join(BIN, NAME);
/** Holds the command's own copies of Deno, the built file and the launcher. */
export const LIB = join(dirname(BIN), "lib", NAME);
