import { freePort, need, start } from "./process.ts";

/** Keep Chromium from calling home. */
const QUIET = [
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
  "--no-first-run",
  "--disable-quic",
];

export const CHROMIUM_ARGS = [
  "--headless=new",
  "--disable-gpu",
  ...QUIET,
  ...Deno.uid() === 0 ? ["--no-sandbox"] : [],
];

/** Real Chromium, driven by ChromeDriver on loopback. */
export async function startBrowser() {
  await using parts = new AsyncDisposableStack();
  const port = freePort();
  const driver = parts.use(start([await need("chromedriver", "ChromeDriver"), `--port=${port}`]));
  await driver.ready("it listens", () => driver.output.includes("started successfully"));
  async function send(path, body, method = "POST") {
    const response = await fetch(`http://127.0.0.1:${port}/session${path}`, {
      method,
      body: JSON.stringify(body),
    });
    const { value } = await response.json();
    if (!response.ok) throw new Error(`${path}: ${value.message}`);
    return value;
  }
  const alwaysMatch = {
    "goog:chromeOptions": { binary: await need("chromium", "Chromium"), args: CHROMIUM_ARGS },
    "goog:loggingPrefs": { browser: "ALL" },
  };
  const { sessionId } = await send("", { capabilities: { alwaysMatch } });
  parts.defer(() => send(`/${sessionId}`, undefined, "DELETE"));
  const command = (path, body) => send(`/${sessionId}${path}`, body);
  const devtools = (cmd, params) => command("/goog/cdp/execute", { cmd, params });
  return Object.assign(parts.move(), {
    open: (url) => command("/url", { url }),
    /** Runs a function in the page, and gives its result. */
    run: (code, ...args) => command("/execute/sync", { script: `return (${code})(...arguments)`, args }),
    /** What the page has written to the console since the last call, refusals by its policy included. */
    console: async () => (await command("/se/log", { type: "browser" })).map(({ message }) => message),
    async view(width, height, scheme) {
      await devtools("Emulation.setDeviceMetricsOverride", {
        width,
        height,
        deviceScaleFactor: 1,
        mobile: false,
      });
      await devtools("Emulation.setEmulatedMedia", {
        features: [{ name: "prefers-color-scheme", value: scheme }],
      });
    },
    screenshot: async () => Uint8Array.fromBase64((await devtools("Page.captureScreenshot", {})).data),
  });
}
