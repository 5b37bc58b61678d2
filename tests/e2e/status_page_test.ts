import assert from "node:assert/strict";
import { createServer } from "node:http";
import { sampleResponse } from "../../src/cli/demo/sample_grid.ts";
import { startBrowser } from "../support/browser.ts";
import { scalerWithClock } from "../support/clocked.ts";
import { fakeGrid, serve } from "../support/grid.ts";
import { responseOf, triggerOf } from "../support/pools.ts";
import { until } from "../support/process.ts";
import { launch, runScaler } from "../support/scaler.ts";

/** A folder for a screenshot of each view, to look at. */
const SCREENSHOTS = Deno.env.get("SCREENSHOTS");
const VIEWS = [[1400, "light"], [1120, "dark"], [700, "light"], [340, "dark"]];

/** The built file, which may read nothing. */
async function builtScaler(grid) {
  const env = { HTTP_ADDRESS: "127.0.0.1:0", SE_GRID_URL: grid.url, WARM_UP: "0" };
  const scaler = await runScaler(env, { command: launch("dist/selenium-grid-scaler.js") });
  assert.equal(scaler.listening.anyFile, false);
  return scaler;
}

/** In each view the page fits the window, and its colours follow the reader's choice. */
async function checkViews(browser, name) {
  for (const [width, scheme] of VIEWS) {
    await browser.view(width, 1200, scheme);
    const { overflow, background, text } = await browser.run(() => {
      const { scrollWidth, clientWidth } = document.documentElement;
      const { backgroundColor, color } = getComputedStyle(document.documentElement);
      const red = (colour) => Number(colour.match(/\d+/)[0]);
      return { overflow: scrollWidth - clientWidth, background: red(backgroundColor), text: red(color) };
    });
    if (SCREENSHOTS) Deno.writeFileSync(`${SCREENSHOTS}/${name}-${width}.png`, await browser.screenshot());
    assert.equal(overflow, 0, `${width} pixels`);
    assert.ok((scheme === "light" ? background - text : text - background) > 150, scheme);
  }
}

const textOf = (browser) => browser.run(() => document.body.innerText);

Deno.test("users' text stays text, and the page runs and loads nothing else", async () => {
  const hostile = [
    "<script>document.title='taken'</script>",
    `"'><img src=x onerror=alert(1)>`,
    "</title></svg><b id=taken>&amp;",
    "W".repeat(250),
  ];
  const nodes = hostile.map((browserName) => ({ stereotype: { browserName }, busy: 1 }));
  using grid = await fakeGrid(sampleResponse(nodes, [{ browserName: "<i id=taken>" }]));
  await using scaler = await builtScaler(grid);
  await using browser = await startBrowser();
  for (const name of [...hostile, "right\u202eto left"]) await scaler.poll({ browserName: name }, name);
  await assert.rejects(scaler.poll({ spareNodes: "<u id=taken>" }, "bad"));
  await browser.open(`http://${scaler.listening.httpAddress}/`);

  const text = await textOf(browser);
  for (const each of [...hostile, "<u id=taken>", "right\\u202eto left"]) {
    assert.ok(text.includes(each), each);
  }
  assert.deepEqual(
    await browser.run(() => [
      document.title,
      document.querySelectorAll("script, img, #taken").length,
      performance.getEntriesByType("resource").filter(({ name }) => name !== location.href).length,
    ]),
    ["Selenium Grid scaler", 1, 0],
  );
  await checkViews(browser, "hostile");
  assert.deepEqual(await browser.console(), []);

  await browser.run(() => {
    const script = document.createElement("script");
    script.text = "document.title = 'taken'";
    document.body.append(script);
  });
  assert.match((await browser.console()).join(), /Content Security Policy/);
});

Deno.test("138 pools behind a path prefix: a refresh keeps the reader's place, and an outage shows", async () => {
  const names = Array.from({ length: 138 }, (_, i) => `browser-${100 + i}`);
  const busy = { "browser-101": { busy: 12, waiting: 3 }, "browser-102": { idle: 2, draining: 11, down: 1 } };
  using grid = await fakeGrid(responseOf(busy));
  await using scaler = await builtScaler(grid);
  let isCut = false;
  using proxy = await serve(createServer(async ({ url }, response) => {
    if (isCut || !url.startsWith("/tools/scaler/")) {
      return response.writeHead(502).end("<main>Bad Gateway</main>");
    }
    const answer = await scaler.get(url.slice("/tools/scaler".length));
    response.writeHead(answer.status, Object.fromEntries(answer.headers)).end(await answer.bytes());
  }));
  await using browser = await startBrowser();
  await Promise.all(names.map((name) => scaler.poll(triggerOf(name), name)));
  await browser.open(`http://127.0.0.1:${proxy.port}/tools/scaler/`);

  const rows = () =>
    browser.run(() =>
      [...document.querySelectorAll("tbody tr")].filter((row) => row.checkVisibility())
        .map((row) => [...row.querySelectorAll(".number")].map((cell) => parseInt(cell.firstChild.data)))
    );
  assert.deepEqual(await rows(), [[3, 12, 0, 3, 15, 3], [0, 0, 2, 0, 0, 0]]);
  for (const link of await browser.run(() => [...document.links].map(({ href }) => href))) {
    assert.match(await (await fetch(link)).text(), /browser-237/);
  }
  assert.match(await textOf(browser), /136 quiet pools/);
  await browser.run(() => document.querySelector(".grid summary").click());
  assert.equal((await rows()).length, 138);
  await checkViews(browser, "fleet");

  await browser.view(1400, 800, "light");
  await browser.run(() => scrollTo(0, 3000));
  const place = () => browser.run(() => document.elementFromPoint(200, 400).closest("tr").dataset.key);
  const before = await place();
  grid.answer = responseOf({ ...busy, "browser-103": { busy: 1 }, "browser-104": { waiting: 1 } });
  await scaler.poll(triggerOf(names[0]), names[0]);
  await until("the refresh", async () => /134 quiet pools/.test(await textOf(browser)));
  assert.deepEqual([(await rows()).length, await place()], [138, before]);

  const warns = async () => /The scaler does not answer/.test(await textOf(browser));
  isCut = true;
  await until("the warning about a proxy's error", warns);
  if (SCREENSHOTS) Deno.writeFileSync(`${SCREENSHOTS}/outage.png`, await browser.screenshot());
  isCut = false;
  await until("the end of the warning", async () => !await warns());
  proxy[Symbol.dispose]();
  await until("the warning about a closed port", warns);
  assert.equal((await rows()).length, 138);
});

Deno.test("138 pools that poll in turn: trouble comes first, and no old number or error stays", async () => {
  const names = Array.from({ length: 138 }, (_, i) => `browser-${100 + i}`);
  const pools = Object.fromEntries(names.map((name) => [name, { busy: 1 }]));
  const response = responseOf({ ...pools, "browser-230": { waiting: 3 } });
  using grid = await fakeGrid(response);
  await using scaler = await scalerWithClock(grid.url);
  await using browser = await startBrowser();
  /** Each pool polls every 30 seconds, at a time of its own. */
  async function pass(seconds) {
    for (let i = 0; i < seconds; i += 5) {
      const turn = (scaler.clock.seconds += 5) / 5 % 6;
      await Promise.allSettled(
        names.filter((_, i) => i % 6 === turn).map((name) => scaler.poll(triggerOf(name), name)),
      );
    }
  }
  const shows = (pattern) => until(`${pattern}`, async () => pattern.test(await textOf(browser)));
  await pass(180);
  await browser.view(1400, 800, "light");
  await browser.open(`http://${scaler.httpAddress}/`);
  assert.match(
    await browser.run(() => document.querySelector("tr.blocks:first-child").innerText),
    /browser-230 Late for 2 min/,
  );
  await checkViews(browser, "trouble");

  await browser.run(() => document.querySelector(".finding a").click());
  assert.match(await browser.run(() => document.querySelector("tr.target").innerText), /browser-230/);
  await browser.run(() => document.querySelector(".finding a").focus());
  await pass(60);
  await shows(/Late for 3 min/);
  assert.equal(await browser.run(() => document.activeElement.textContent), "test/browser-230");
  assert.match(await browser.run(() => document.querySelector("tr.target").innerText), /browser-230/);

  grid.answer = (response) => response.writeHead(503).end();
  await pass(5);
  await shows(/The Grid cannot be counted/);
  const down = await textOf(browser);
  assert.equal(down.match(/503/g).length, 1);
  assert.match(down, /no numbers for test\/browser-100, .* and 135 more/);
  assert.equal(await browser.run(() => document.querySelectorAll(".number").length), 0);
  assert.doesNotMatch(await scaler.metrics(), /namespace="/);
  assert.doesNotMatch(await (await scaler.get("/status.json")).text(), /"metric"/);
  await checkViews(browser, "down");
  assert.ok(await browser.run(() => document.querySelector("main").offsetHeight) < 800);

  await browser.run(() => getSelection().selectAllChildren(document.querySelector("dd")));
  grid.answer = response;
  await pass(5);
  await shows(/stands still while text is selected\. This is how things stood at [-\d]+ [:\d]+ UTC/);
  await browser.run(() => getSelection().empty());
  await shows(/Late for 3 min|Late for 4 min/);
  assert.doesNotMatch(await textOf(browser), /503|stands still/);
  assert.doesNotMatch(await (await scaler.get("/status.json")).text(), /"error"/);
});

Deno.test("a row agrees with its chart, names required keys, and is not red for a stray or a mended fault", async () => {
  const response = responseOf({ chrome: { idle: 3, waiting: 3 }, firefox: { busy: 1 } });
  let password = "old";
  using grid = await fakeGrid((answer, { headers }) =>
    headers.authorization === `Basic ${btoa(`admin:${password}`)}`
      ? answer.end(grid.body)
      : answer.writeHead(401).end()
  );
  await using scaler = await scalerWithClock(grid.url, { WARM_UP: "0" });
  await using browser = await startBrowser();
  async function round(typed, spareNodes = "0") {
    scaler.clock.seconds += 30;
    const access = { url: grid.url, username: "admin", password: typed };
    await Promise.allSettled([
      scaler.poll(triggerOf("chrome", access), "chrome"),
      scaler.poll(triggerOf("firefox", { ...access, spareNodes }), "firefox"),
      scaler.poll(triggerOf("edge", { ...access, capabilities: '{"acme:team": "hunter2"}' }), "edge"),
    ]);
    await browser.open(`http://${scaler.httpAddress}/`);
    return await textOf(browser);
  }
  const rowOf = (name) =>
    browser.run((name) => {
      const row = document.getElementById(`of-test%2F${name}`);
      const numbers = [...row.querySelectorAll(".number")].map((cell) => parseInt(cell.firstChild.data));
      return {
        mark: row.className,
        numbers,
        text: row.innerText,
        chart: row.querySelector("title").textContent,
      };
    }, name);

  grid.body = response;
  await round("old");
  const { numbers, chart } = await rowOf("chrome");
  assert.deepEqual(numbers.slice(0, 3), [3, 0, 3]);
  assert.match(chart, /at most 3 up, 0 in use and 3 waiting/);
  assert.match((await rowOf("edge")).text, /Requires acme:team$/m);

  grid.body = responseOf({ firefox: { busy: 1 } });
  password = "new";
  assert.match(await round("old"), /401/);
  assert.doesNotMatch(await round("new"), /401|no numbers/);
  await round("new");
  assert.match(await round("new", "lots"), /spareNodes must be/);
  assert.doesNotMatch(await round("new", "1"), /spareNodes must be|cannot be read/);

  grid.body = sampleResponse(
    [],
    [{
      browserName: "firefox",
      platformName: "mac",
      "appium:platformVersion": "9",
    }],
  );
  for (let i = 0; i < 5; i++) await round("new");
  assert.match(await browser.run(() => document.querySelector(".card.blocks").innerText), /test\/firefox/);
  assert.notEqual((await rowOf("firefox")).mark, "blocks");
});
