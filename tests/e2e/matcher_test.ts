import assert from "node:assert/strict";
import { capabilitiesOf } from "../../src/counting/match/capabilities.ts";
import { gridMatches } from "../../src/counting/match/grid_matcher.ts";
import { dataFile, fc } from "../support/data.ts";
import { mustRun } from "../support/process.ts";
import { java } from "../support/selenium.ts";

const platforms = JSON.parse(dataFile("platforms.json")).flatMap(({ wire, aliases }) => [wire, ...aliases]);
const part = fc.constantFrom(
  "131",
  "131",
  "0131",
  "13",
  "0",
  "0",
  "00",
  "6778",
  "beta",
  "BETA",
  "0b1",
  "",
  "-1",
  "+0",
  "99999999999",
);
const long = "Long value ".repeat(9);
const value = fc.constantFrom(
  "a",
  "A",
  "b",
  "",
  "1",
  1,
  1.5,
  "1.5",
  true,
  "TRUE",
  null,
  ["a"],
  { k: 1 },
  { k: "1" },
  long,
  long.toUpperCase(),
);
const keys = [
  "pageLoadStrategy",
  "myoptions",
  "my:key",
  "my:Options",
  "base:x",
  "safari:x",
  "se:name",
  "PlatformName",
];

const capabilities = fc.record(
  {
    browserName: fc.constantFrom("chrome", "chrome", "Chrome", "firefox", "", 7, null),
    browserVersion: fc.oneof(
      fc.array(part, { maxLength: 3 }).map((parts) => parts.join(".")),
      fc.constantFrom("stable", "Stable", 131, null),
    ),
    platformName: fc.oneof(
      fc.constantFrom(...platforms),
      fc.constantFrom("linux", "UNIX", "windows", "mac", "any", "plan9", 5, null),
    ),
    "se:downloadsEnabled": fc.constantFrom(true, false, "True", "no", 1),
    ...Object.fromEntries(
      [...keys, "appium:platformVersion", "se:platformVersion", "appium:app"].map((key) => [key, value]),
    ),
  },
  { requiredKeys: [] },
);

Deno.test("the Grid's matcher agrees with the real Selenium jar on 30,000 generated pairs", async () => {
  // Two unrelated sets seldom match, so a request is its stereotype with a few keys changed or dropped.
  const pairs = (await fc.sample(
    fc.tuple(capabilities, capabilities, fc.array(fc.nat(14), { maxLength: 4 })),
    { numRuns: 30_000 },
  ))
    .map(([stereotype, other, picks]) => {
      const names = Object.keys({ ...stereotype, ...other });
      const changes = picks.map((pick) => names[pick % names.length]).map((name) => [name, other[name]]);
      return JSON.stringify([stereotype, { ...stereotype, ...Object.fromEntries(changes) }]);
    });
  const verdicts = (await mustRun([...await java(), "tests/e2e/Matcher.java"], { input: pairs.join("\n") }))
    .trim().split("\n");
  const ours = (pair) => String(gridMatches(...JSON.parse(pair).map((each) => capabilitiesOf(each))));
  assert.deepEqual(
    pairs.filter((pair, i) => ![ours(pair), "throws"].includes(verdicts[i])).sort((a, b) =>
      a.length - b.length
    ).slice(0, 8),
    [],
  );
  for (const verdict of ["true", "false"]) {
    assert.ok(verdicts.filter((each) => each === verdict).length > 5000, verdict);
  }
});
