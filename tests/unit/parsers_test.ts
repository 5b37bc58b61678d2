import assert from "node:assert/strict";
import { ScalerError } from "../../src/base/errors.ts";
import { covers, parseHostPatterns } from "../../src/grid/hosts.ts";
import { parseNoProxy, parseProxy, proxyFor } from "../../src/grid/proxy.ts";
import { parseUrl } from "../../src/grid/url.ts";
import { GRID_KEYS, metricNameOf, parseGrid, parseTrigger, POOL_KEYS } from "../../src/keda/trigger.ts";
import { duration } from "../../src/base/parsers.ts";
import { quoteInput, quotePath } from "../../src/base/text.ts";
import { fc } from "../support/data.ts";

/** The result, or the refusal, which must be one of ours and one printable line. */
function outcome(parse) {
  try {
    return parse();
  } catch (error) {
    assert.ok(error instanceof ScalerError && ["invalid", "limit"].includes(error.reason), error);
    assert.match(error.message, /^\P{Cc}{1,700}$/u);
    return error;
  }
}

const anyText = fc.oneof(fc.string({ unit: "binary" }), fc.json(), fc.webUrl(), fc.integer().map(String));

Deno.test("any metadata is read, or refused by the name of its key", async () => {
  const key = fc.constantFrom(...Object.keys({ ...GRID_KEYS, ...POOL_KEYS }));
  await fc.assert(
    fc.property(key, fc.constantFrom("", "FromEnv"), anyText, (key, suffix, value) => {
      const metadata = { [key + suffix]: value };
      const result = outcome(() => ({ ...parseTrigger(metadata), ...parseGrid(metadata) }));
      assert.ok(
        result instanceof Error ? result.message.startsWith(`${key} `) : (result.nodeMaxSessions ?? 1) >= 1,
      );
      assert.match(metricNameOf(metadata), /^selenium-grid[^/.:%()]*$/);
    }),
    { numRuns: 3000 },
  );
});

Deno.test("spaces, line ends and the case of a keyword change nothing", () => {
  const clean = {
    browserName: "chrome",
    nodeMaxSessions: "2",
    includeOngoingSessions: "false",
    counting: "keda",
  };
  const typed = {
    browserName: " chrome\r\n",
    nodeMaxSessions: "\t+02 ",
    includeOngoingSessions: "FALSE\n",
    counting: " KEDA",
  };
  assert.deepEqual(parseTrigger({ ...typed, platformName: "  " }), parseTrigger(clean));
});

Deno.test("a URL's credentials end at the last @, encoded or not", async () => {
  await fc.assert(
    fc.property(
      fc.stringMatching(/^[\w@]+$/),
      fc.string({ unit: "grapheme", minLength: 1 }),
      (username, password) => {
        // Left as they are, these could make an escape, or the end of another host.
        const spellings = /%|^\d+[/?#\\]|@.*[/?\\]/s.test(password)
          ? [encodeURIComponent(password)]
          : [password, encodeURIComponent(password)];
        for (const spelled of spellings) {
          const { url, ...credentials } = parseUrl(`http://${username}:${spelled}@hub:4444/graphql`);
          assert.deepEqual(
            { href: url.href, ...credentials },
            { href: "http://hub:4444/graphql", username, password },
          );
        }
      },
    ),
  );
  assert.equal(parseUrl("http://u:100%é@hub/").password, "100%é");
});

Deno.test("a URL that reads as two hosts is refused, and a password that names no host is not", () => {
  const twoHosts = [
    "grid.example/graphql?token=T&user=me@corp.example",
    "grid.example?user=me@corp.example",
    "grid.example#@corp.example",
    "grid.example\\@corp.example",
    "[::1]:4444/team@corp/graphql",
    "me:p#w@grid.example:4444/graphql?user=me@corp.example",
  ];
  for (const text of twoHosts) assert.throws(() => parseUrl(`https://${text}`), /two hosts/, text);
  for (const password of ["p@ss", "p@ss#1", "p/a?s#s", "#1", "/1", "12ab/c"]) {
    assert.equal(parseUrl(`http://admin:${password}@hub/graphql`).password, password);
  }
});

Deno.test("quoted input stops where a secret may start, and is otherwise whole", () => {
  const secrets = [
    "http://admin:7777@hub/graphql",
    "http://7777@hub",
    "http://admin:a/7777@7777@",
    "http://admin:x7777",
    "http://hub/graphql?t=a@7777",
    "hub/graphql;jsessionid=7777",
    "admin:7777@hub",
    "pasword:x7777",
    "password:7777",
    "password:a@7777",
    "accessToken 7777",
    "SE_PASSWORD=7777",
    "Authorization: Bearer 7777",
    '{"accessKey": "7777"',
  ];
  for (const text of secrets) assert.doesNotMatch(quoteInput(text) + quotePath(text), /7777/, text);
  for (const text of ["hub:4444/graphql", "http://hub:4444", "--pasword", "{'my:team': 1}"]) {
    assert.equal(quoteInput(text), `"${text}"`);
  }
  for (const path of ["C:\\keys\\a.pem", "/jobs/e2e@2/secrets/tls.key", "grid-10:30:00.json"]) {
    assert.equal(quotePath(path), `"${path}"`);
  }
});

Deno.test("a URL that does not parse never shows its password", async () => {
  const junk = fc.array(
    fc.constantFrom("http", "ftp", "://", ":", "/", "@", "[", " ", "?", "#", "hub", "4444"),
  ).map((parts) => parts.join(""));
  await fc.assert(
    fc.property(junk, junk, (before, after) => {
      const result = outcome(() => parseUrl(`${before}admin:hunter2${after}`));
      if (result instanceof Error) assert.doesNotMatch(result.message, /hunter2/);
    }),
    { numRuns: 3000 },
  );
  assert.throws(() => parseUrl("ftp://admin:hunter2@hub/graphql"), /not "ftp:\/\/hub\/graphql"/);
});

Deno.test("durations are Go's, or bare milliseconds", async () => {
  const good = {
    "500ms": 500,
    "1.5s": 1500,
    "1m30s": 90_000,
    "250": 250,
    "0": 0,
    ".5s": 500,
    "2000us": 2,
    "1H": 3_600_000,
    "3 s": 3000,
  };
  for (const [text, milliseconds] of Object.entries(good)) assert.equal(duration(text), milliseconds, text);
  for (const text of ["s", "-1s", "1.5", "3sec", "1d", "1s2", "25h", "1e3"]) {
    assert.throws(() => duration(text), /must be/, text);
  }
  await fc.assert(fc.property(fc.nat(23), fc.nat(59), fc.nat(59_999), (h, m, ms) => {
    assert.equal(duration(`${h}h${m}m${ms / 1000}s`), (h * 60 + m) * 60_000 + ms);
  }));
  await fc.assert(fc.property(fc.oneof(anyText, fc.stringMatching(/^[\d.hms+ -]+$/)), (text) => {
    const result = outcome(() => duration(text));
    assert.ok(result instanceof Error || Number.isInteger(result) && result >= 0);
  }));
});

Deno.test("allowed hosts match by name, suffix and port", () => {
  const patterns = parseHostPatterns(" Hub:4444, *.svc ,[::1],secure:443,");
  const allowed = (url) => patterns.some((pattern) => covers(pattern, new URL(url)));
  for (const url of ["http://HUB:4444", "http://a.b.svc:1", "http://[::1]:2", "https://secure"]) {
    assert.ok(allowed(url), url);
  }
  for (const url of ["http://hub", "http://hub.evil:4444", "http://evilsvc", "http://svc", "http://secure"]) {
    assert.ok(!allowed(url), url);
  }
  for (const text of ["http://hub", "*", "hub:99999", "a*.b", ","]) {
    assert.throws(() => parseHostPatterns(text), /must/, text);
  }
});

Deno.test("NO_PROXY is read as Go reads it, and loopback is never proxied", () => {
  const noProxy = parseNoProxy("Example.com, .svc,*.local,10.0.0.0/8,fd00::/8,hub:4444,192.0.2.1,1.2.3.4/x");
  const proxied = (host) =>
    proxyFor(new URL(`http://${host}`), { httpProxy: parseProxy("proxy:3128"), noProxy }) !== undefined;
  const direct = [
    "example.com",
    "a.example.com",
    "a.svc",
    "a.local",
    "10.1.2.3",
    "[fd00::1]",
    "hub:4444",
    "192.0.2.1:1",
  ];
  for (const host of [...direct, "localhost", "127.9.9.9", "[::1]"]) assert.ok(!proxied(host), host);
  for (const host of ["notexample.com", "svc", "11.0.0.1", "hub:4445", "1.2.3.4"]) {
    assert.ok(proxied(host), host);
  }
});
