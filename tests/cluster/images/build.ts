// Builds the cluster's images into the given folder, for `ctr images import`. None can be pulled, so the scaler's comes
// from the Dockerfile, and the others share one Debian system with Java, Chromium and Selenium's jars.
import { cpSync, existsSync } from "node:fs";
import { homedir } from "node:os";
import { buildImage } from "../../support/image.ts";
import { mustRun } from "../../support/process.ts";
import { seleniumJars } from "../../support/selenium.ts";

const PACKAGES = "default-jre-headless,chromium,chromium-driver,curl,jq,procps";
const START = "/opt/bin/start-selenium.sh";
/** The path of the published recorder's entrypoint, which components/video names. */
const RECORD = "/opt/bin/entry_point.sh";
const ENTRYPOINTS = { pause: ["sleep", "infinity"], hub: [START, "hub"], node: [START], video: [RECORD] };

/** The Debian system takes minutes to make, so it is kept for the next run. */
async function debian(scratch) {
  const cache = `${Deno.env.get("XDG_CACHE_HOME") ?? `${homedir()}/.cache`}/selenium-grid-scaler-cluster`;
  const tar = `${cache}/root.tar`;
  if (!existsSync(tar)) {
    await mustRun([
      "mmdebstrap",
      "--variant=essential",
      `--include=${PACKAGES}`,
      "bookworm",
      `${scratch}/root.tar`,
    ]);
    Deno.mkdirSync(cache, { recursive: true });
    await mustRun(["mv", `${scratch}/root.tar`, tar]);
  }
  return tar;
}

/** Lays out the files of a `docker save` archive. */
async function seleniumImages(folder) {
  const scratch = Deno.makeTempDirSync();
  cpSync(await seleniumJars(), `${scratch}/opt/selenium/lib`, { recursive: true });
  Deno.mkdirSync(`${scratch}/opt/bin`);
  Deno.copyFileSync(`${import.meta.dirname}/start-selenium.sh`, scratch + START);
  Deno.copyFileSync(`${import.meta.dirname}/record.sh`, scratch + RECORD);
  await mustRun(["tar", "-cf", `${folder}/opt.tar`, "-C", scratch, "opt"]);
  Deno.symlinkSync(await debian(scratch), `${folder}/root.tar`);

  const Layers = ["root.tar", "opt.tar"];
  const sums = (await mustRun(["sha256sum", ...Layers], { cwd: folder })).match(/^\w+/gm);
  const write = (name, json) => Deno.writeTextFileSync(`${folder}/${name}.json`, JSON.stringify(json));
  for (const [name, Entrypoint] of Object.entries(ENTRYPOINTS)) {
    write(name, {
      os: "linux",
      architecture: Deno.build.arch === "aarch64" ? "arm64" : "amd64",
      config: { Entrypoint, Env: ["PATH=/usr/bin:/bin"] },
      rootfs: { type: "layers", diff_ids: sums.map((sum) => `sha256:${sum}`) },
    });
  }
  const names = Object.keys(ENTRYPOINTS);
  write("manifest", names.map((name) => ({ Config: `${name}.json`, RepoTags: [`lab/${name}:1`], Layers })));
}

const [folder] = Deno.args;
Deno.mkdirSync(`${folder}/selenium`, { recursive: true });
await seleniumImages(`${folder}/selenium`);
await using scaler = await buildImage();
await scaler.save(`${folder}/scaler.tar`, "docker.io/lab/scaler:1");
