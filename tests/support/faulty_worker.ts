// The real Worker, but for a response that tells it to crash, to vanish, or to say what it may do.
import "../../workers/counter.ts";

const count = self.onmessage;
self.onmessage = (event) => {
  const [call, , , chunk] = event.data.find(([, operation]) => operation === "push") ?? [];
  const text = new TextDecoder().decode(chunk);
  if (text === "crash") throw new Error("crash");
  if (text === "vanish") return self.close();
  if (text !== "permissions") return count(event);
  const names = ["read", "write", "net", "env", "run", "sys", "ffi"];
  const granted = names.filter((name) => Deno.permissions.querySync({ name }).state === "granted");
  self.postMessage([[call, `may: ${granted}`, "http"]]);
};
