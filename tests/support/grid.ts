import { once } from "node:events";
import http from "node:http";
import https from "node:https";
import { sampleResponse } from "../../src/cli/demo/sample_grid.ts";

export const CHROME = { browserName: "chrome" };

/** A response with no Nodes and this many requests. */
export const queueOf = (count, request = CHROME) => sampleResponse([], Array(count).fill(request));

/** Listens on loopback, and cuts every connection when disposed of. */
export async function serve(server) {
  const sockets = new Set();
  server.on("connection", (socket) => {
    sockets.add(socket);
    socket.on("error", () => {}).on("close", () => sockets.delete(socket));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    port: server.address().port,
    sockets,
    [Symbol.dispose]() {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}

/** A stand-in for a Grid. Its `answer` is a body, or a function of the response and the request. */
export async function fakeGrid(answer, tls) {
  const grid = { answer, requests: [] };
  const handle = async (request, response) => {
    // A scaler that gives up, or is killed, may cut its query short.
    const body = (await Array.fromAsync(request).catch(() => [])).join("");
    grid.requests.push({ url: request.url, method: request.method, headers: request.headers, body });
    if (typeof grid.answer === "function") grid.answer(response, request);
    else response.end(grid.answer);
  };
  Object.assign(grid, await serve(tls ? https.createServer(tls, handle) : http.createServer(handle)));
  grid.url = `${tls ? "https" : "http"}://127.0.0.1:${grid.port}/graphql`;
  grid.chrome = { url: grid.url, ...CHROME };
  return grid;
}
