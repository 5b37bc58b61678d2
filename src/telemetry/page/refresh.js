// Runs in the browser: fetches the page again, and swaps it in without disturbing the reader.
const INTERVAL = 5000;
const PATIENCE = 10_000;

const offline = document.querySelector("#offline");
const find = (key) => document.querySelector(`[data-key="${CSS.escape(key)}"]`);

function swap(fresh) {
  const main = document.querySelector("main");
  const open = new Set([...main.querySelectorAll("details[open]")].map(({ dataset }) => dataset.key));
  for (const details of fresh.querySelectorAll("details")) details.open = open.has(details.dataset.key);
  const focused = document.activeElement.closest("details")?.dataset.key;
  // What is at the top of the window stays there, even if the findings above it have changed.
  const anchor = scrollY > 0 &&
    [...main.querySelectorAll("[data-key]")].find((each) =>
      each.checkVisibility() && each.getBoundingClientRect().top >= 0
    );
  const top = anchor && anchor.getBoundingClientRect().top;

  main.replaceWith(fresh);
  if (focused) find(focused)?.querySelector("summary").focus({ preventScroll: true });
  const moved = anchor && find(anchor.dataset.key);
  if (moved && moved.checkVisibility()) scrollBy(0, moved.getBoundingClientRect().top - top);
}

async function refresh() {
  try {
    const response = await fetch(location.href, { signal: AbortSignal.timeout(PATIENCE) });
    // A proxy may answer in the scaler's place.
    const fresh = new DOMParser().parseFromString(await response.text(), "text/html").querySelector(
      "main[data-time]",
    );
    if (!fresh) throw new Error(`status ${response.status}`);
    // A swap would drop the selection of someone who is copying a fix.
    if (getSelection().isCollapsed) swap(fresh);
    offline.hidden = true;
  } catch {
    const since = new Date(document.querySelector("main").dataset.time).toLocaleString();
    offline.textContent = `The scaler does not answer. This is how things stood at ${since}. Still trying…`;
    offline.hidden = false;
  }
}

for (;;) {
  await new Promise((resolve) => setTimeout(resolve, INTERVAL));
  if (!document.hidden) await refresh();
}
