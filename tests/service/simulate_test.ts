import assert from "node:assert/strict";

async function simulate(...args) {
  const { code, stdout, stderr } = await new Deno.Command(Deno.execPath(), {
    args: ["task", "--quiet", "simulate", ...args],
  })
    .output();
  const text = new TextDecoder().decode(code === 0 ? stdout : stderr);
  const rows = text.split("\n").slice(3, 6).map((line) => line.split(/  +/).slice(1).map(parseFloat));
  return { code, text, rows };
}

Deno.test("simulate says that it is a model, and its three rows follow the suite's shape", async () => {
  const { text, rows: [chart, none, auto] } = await simulate(
    "--threads=10",
    "--length",
    " 1 - 2M ",
    "--pod-start",
    "40",
  );
  assert.match(text, /^This is a model.* 80 tests/);
  // With no spares, each test waits for a poll and a pod, and holds that pod for its 90 s and 4 s more.
  assert.ok(none[0] > 40 && none[0] < 45 && Math.abs(none[3] - 80 * (40 + 90 + 4) / 60) < 5, text);
  assert.ok(auto[0] < none[0] / 2 && auto[3] > none[3] && chart[6] === 1, text);

  const { rows } = await simulate(
    "--threads=10",
    "--length=1m-2m",
    "--pod-start=40s",
    "--max=8",
    "--sidecar=30s",
  );
  assert.deepEqual(rows.map((row) => row[4]), [8, 8, 8]);
  assert.ok(rows[1][0] > none[0] + 30);
});

Deno.test("simulate names the flag that is wrong", async () => {
  for (
    const [args, message] of [
      [["--threads", "0"], '--threads must be from 1 to 500, not "0"'],
      [["--length", "60s-20s"], "--length must be a time such as 30s"],
      [["--tests", "1000", "--length", "1h"], "limit of 12 hours"],
      [["--thread", "2"], 'unknown flag "--thread"'],
    ]
  ) {
    const { code, text } = await simulate(...args);
    assert.ok(code === 2 && text.includes(message), text);
  }
});
