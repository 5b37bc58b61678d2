// Compiles the built file for Linux. Its arguments are the scaler's flags: with --grid-allowed-hosts, the binaries
// can reach only those hosts and listen only where --listen-address and --http-address say.
import { parseCommandLine } from "../src/cli/command_line.ts";
import { denoFlags, GENERAL, permissionsFor } from "../src/cli/permissions.ts";
import { asScalerError } from "../src/base/errors.ts";
import { BUNDLE, deno } from "./deno.ts";

const TARGETS = { amd64: "x86_64-unknown-linux-gnu", arm64: "aarch64-unknown-linux-gnu" };

try {
  // The build machine's variables, its proxy for one, say nothing about where the binaries will run.
  const { net } = permissionsFor(parseCommandLine(["serve", ...Deno.args], () => undefined));
  const flags = denoFlags({ ...GENERAL, net });
  for (const [architecture, target] of Object.entries(TARGETS)) {
    const output = `dist/selenium-grid-scaler-linux-${architecture}`;
    await deno(
      "compile",
      "--quiet",
      "--no-config",
      "--no-check",
      ...flags,
      `--target=${target}`,
      `--output=${output}`,
      BUNDLE,
    );
    console.log(`Compiled ${output}`);
  }
} catch (error) {
  console.error("%s", `compile: ${asScalerError(error).message}`);
  Deno.exit(2);
}
