import { scalerOf } from "../command_line.ts";
import { type Arguments, usage } from "../flags.ts";
import type { Settings } from "../settings.ts";
import type { SplitUrl } from "../../grid/url.ts";
import { ScalerError } from "../../base/errors.ts";
import type { Manifest } from "../../diagnosis/cluster/facts.ts";
import { formatExplanation } from "./format.ts";
import { reportOnLive, reportOnSaved } from "./grids.ts";
import { fileName, readObjects, STDIN } from "./input.ts";
import { hintFor } from "../../manifests/recognition.ts";
import { findTriggers } from "../../manifests/triggers.ts";
import type { Explanation } from "./report.ts";
import { askScaler } from "./running.ts";
import { readTrigger } from "./trigger.ts";

/** Prints the report, and gives the exit code: 1 if there are findings. */
export async function explain(
  args: Arguments,
  url: SplitUrl | undefined,
  settings: Settings,
): Promise<number> {
  const { flags, words } = args;
  const scaler = scalerOf(args);
  const paths = flags.get("file") ?? [];
  const saved = flags.get("snapshot")?.at(-1);
  if ([...paths, saved].includes("")) throw usage("a file's name is empty");
  if ([...paths, saved ?? ""].some((path) => /^\s*https?:\/\//i.test(path))) {
    throw usage("-f and --snapshot take a file, not a URL; give the Grid's with --url");
  }
  if ([url, saved, scaler].filter((source) => source !== undefined).length > 1) {
    throw usage("give only one of --url, --snapshot and --scaler");
  }
  if (scaler && words.length > 0) throw usage("--scaler takes triggers only from -f FILE");
  if (!scaler && paths.length + words.length === 0) {
    throw usage(
      "explain needs triggers, from -f FILE or as key=value, or a running scaler from --scaler URL",
    );
  }
  if ([...paths, saved ?? ""].filter((path) => STDIN.includes(path)).length > 1) {
    throw usage("standard input can be read only once");
  }

  // A saved response may be days old, and so may the pods that were listed with it.
  const manifests = [...await fromFiles(paths, saved ? undefined : Date.now()), ...fromWords(words)];
  const triggers = manifests.map((manifest) => readTrigger(manifest, settings.counting));
  // A fault in a manifest is what explain is asked to find, but one in its own arguments is a wrong command.
  const mistyped = triggers.map(({ manifest }) => manifest).find(({ resource, problem }) =>
    !resource && problem
  );
  if (mistyped) throw new ScalerError("invalid", `${mistyped.name}: ${mistyped.problem}`);

  const explanation: Explanation = scaler ? await askScaler(scaler, triggers, settings.timeout) : {
    grids: saved === undefined
      ? await reportOnLive(url, triggers, settings)
      : [await reportOnSaved(saved, triggers, settings)],
  };
  console.log(
    "%s",
    flags.has("json") ? JSON.stringify(explanation, null, 2) : formatExplanation(explanation),
  );
  return [explanation, ...explanation.grids].some(({ findings }) => findings?.length) ? 1 : 0;
}

async function fromFiles(paths: string[], now?: number): Promise<Manifest[]> {
  const objects = await readObjects(paths);
  const triggers = findTriggers(objects, now);
  if (paths.length > 0 && triggers.length === 0) {
    const wanted = "ScaledJob or ScaledObject with a Selenium trigger of type external or selenium-grid";
    throw new ScalerError(
      "invalid",
      `there is no ${wanted} in ${paths.map(fileName).join(", ")}${hintFor(objects)}`,
    );
  }
  return triggers;
}

function fromWords(words: string[]): Manifest[] {
  const entries = words.map((word, i) => {
    const [, key, value] = /^\s*([\w.-]+)\s*=(.*)$/s.exec(word) ?? [];
    if (key !== undefined) return [key, value];
    // Anything but a file's name may be a password that lost its key or its equals sign.
    const shown = /^[^:]*\.(?:ya?ml|json)$/i.test(word) ? fileName(word) : `the trigger's argument ${i + 1}`;
    throw usage(`${shown} is not key=value; a file needs -f`);
  });
  return entries.length > 0 ? [{ name: "arguments", metadata: Object.fromEntries(entries) }] : [];
}
