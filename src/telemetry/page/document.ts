import type { Status } from "../status.ts";
import { findingsSection } from "./findings.ts";
import { gridSections } from "./grids.ts";
import { type Html, html } from "./html.ts";
import script from "./refresh.js" with { type: "text" };
import style from "./style.css" with { type: "text" };

async function hashOf(text: string): Promise<string> {
  const digest = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(text));
  return `'sha256-${new Uint8Array(digest).toBase64()}'`;
}

/** The page may use its own style and script, and fetch itself again. */
export async function contentSecurityPolicy(): Promise<string> {
  return `default-src 'none'; style-src ${await hashOf(style)}; script-src ${await hashOf(script)}; ` +
    "connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";
}

/** The status page, piece by piece. Its links are relative, so that it works under any path prefix. */
export function* statusPage(status: Status): Generator<string> {
  const { version, time } = status;
  const clock = `${time.slice(11, 19)} UTC`;
  const link = (path: string): Html => html`<a href="${path}" data-key="${path}">${path}</a>`;
  const body = html`
    <p id="stale" role="alert" hidden></p>
    <main data-time="${time.slice(0, 10)} ${clock}">
      <header>
        <h1>Selenium Grid scaler <span class="dim">${version}</span></h1>
        <nav class="dim">As of ${clock} · ${link("status.json")} · ${link("metrics")}</nav>
      </header>
      ${findingsSection(status)}
      ${gridSections(status)}
    </main>
  `;
  yield `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Selenium Grid scaler</title>
<link rel="icon" href="data:,">
<style>${style}</style>
<script type="module">${script}</script>`;
  yield* body.pieces();
}
