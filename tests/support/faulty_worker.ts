// The real Worker, but for a response that tells it to crash, to vanish, to be slow, or to say what it may do.
import "../../workers/counter.ts";

const count = self.onmessage;
self.onmessage = (event) => {
  const [call, , , chunk] = Array.from(event.data).find((request) => request[1] === "push") || [];
  const text = new TextDecoder().decode(chunk);
  if (text === "crash") throw new Error("crash");
  if (text === "vanish") return self.close();
  if (text.includes('"slow"')) slowDownNextPlan();
  if (text !== "permissions") return count(event);
  const names = ["read", "write", "net", "env", "run", "sys", "ffi"];
  const granted = names.filter((name) => Deno.permissions.querySync({ name }).state === "granted");
  self.postMessage([[call, `may: ${granted}`, "http"]]);
};

/** Planning groups things, and reading does not. The wait outlasts the watchdog's patience. */
function slowDownNextPlan() {
  const { groupBy } = Map;
  Map.groupBy = (...args) => {
    Map.groupBy = groupBy;
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 9000);
    return groupBy(...args);
  };
}
