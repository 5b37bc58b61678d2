// Builds the real Dockerfile with buildah, on stand-ins for the base images, and pulls nothing.
import { cpSync, realpathSync } from "node:fs";
import { documented, shell } from "./packaging.ts";
import { mustRun, need, ROOT, tempDir } from "./process.ts";

const CA_BUNDLE = "/etc/ssl/certs/ca-certificates.crt";

export async function buildImage() {
  await using parts = new AsyncDisposableStack();
  const dir = parts.use(tempDir());
  // The image's user must be able to reach its root folder.
  Deno.chmodSync(dir.path, 0o755);
  const buildah = [
    await need("buildah", "buildah"),
    `--root=${dir.path}/storage`,
    `--runroot=${dir.path}/run`,
    "--storage-driver=vfs",
  ];
  const call = async (...args) => (await mustRun([...buildah, ...args])).trim();
  // Without root, only buildah may delete what it has stored.
  parts.defer(() => call("rmi", "--all", "--force"));

  /** An image of these programs, at the paths that are their keys, with their libraries. */
  async function standIn(variant, programs, env, furnish = () => {}) {
    const root = `${dir.path}/${variant}`;
    const libraries = (await mustRun(["ldd", ...Object.values(programs)])).match(/\/\S+(?= \(0x)/g);
    // Without its cache, the loader would miss a library outside the usual folders, such as a newer GCC's.
    const files = [...libraries, "/etc/ld.so.cache"].map((path) => [path, path]);
    for (const [to, from] of [...Object.entries(programs), ...files]) {
      cpSync(realpathSync(from), root + to);
    }
    furnish(root);
    const container = await call("from", "scratch");
    await call("copy", container, root, "/");
    const variables = Object.entries({ DENO_USE_CGROUPS: "1", ...env }).map((pair) =>
      `--env=${pair.join("=")}`
    );
    await call("config", ...variables, container);
    await call("commit", "--rm", container, `docker.io/denoland/deno:${variant}-${Deno.version.deno}`);
  }

  const deno = { "/bin/deno": Deno.execPath() };
  await standIn("distroless", deno, {});
  // The build downloads the npm packages, from wherever this machine gets them.
  const registry = Deno.env.get("NPM_CONFIG_REGISTRY");
  const env = {
    DENO_DIR: "/deno-dir",
    DENO_CERT: CA_BUNDLE,
    ...registry && { NPM_CONFIG_REGISTRY: registry },
  };
  await standIn("debian", { ...deno, "/bin/sh": "/bin/sh" }, env, (root) => {
    Deno.mkdirSync(`${root}/tmp`);
    cpSync(realpathSync(CA_BUNDLE), root + CA_BUNDLE);
  });

  const offline = `buildah() { ${buildah.join(" ")} "$1" --pull-never --isolation=chroot "\${@:2}"; }\n`;
  await shell(offline + documented("With buildah"), ROOT);
  const container = await call("from", "--pull-never", "selenium-grid-scaler");
  const { config } = JSON.parse(await call("inspect", container)).OCIv1;
  const owned = parts.move();
  return {
    config,
    /** The command that runs `words` in the image, as its user. The options are those of `buildah run`. */
    command: (
      words,
      options,
    ) => [...buildah, "run", "--isolation=chroot", ...options, container, "--", ...words],
    /** Writes the image to a file, as `docker save` would if it had this name. */
    save: (file, name) => call("push", "selenium-grid-scaler", `docker-archive:${file}:${name}`),
    [Symbol.asyncDispose]: () => owned.disposeAsync(),
  };
}
