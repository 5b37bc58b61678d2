// Runs in the browser: fetches the page again, and swaps it in without disturbing the reader.
const INTERVAL = 5000;
const TIMEOUT = 10_000;

const stale = document.querySelector("#stale");
const find = (element) =>
  element && document.querySelector(`[data-key="${CSS.escape(element.dataset.key)}"]`);

// The browser's own :target ends when the row is replaced.
function highlight() {
  document.querySelector(".target")?.classList.remove("target");
  document.getElementById(location.hash.slice(1))?.classList.add("target");
}

function swap(fresh) {
  const main = document.querySelector("main");
  const [open, focused] = [main.querySelectorAll("[open] > summary"), main.querySelector(":focus")];
  // What is at the top of the window stays there, even if the findings above it have changed.
  const anchor = scrollY > 0 &&
    [...main.querySelectorAll("[data-key]")].find((each) =>
      each.checkVisibility() && each.getBoundingClientRect().top >= 0
    );
  const top = anchor && anchor.getBoundingClientRect().top;

  main.replaceWith(fresh);
  highlight();
  for (const summary of open) find(summary)?.parentElement.toggleAttribute("open");
  find(focused)?.focus({ preventScroll: true });
  const moved = find(anchor);
  if (moved && moved.checkVisibility()) scrollBy(0, moved.getBoundingClientRect().top - top);
}

async function refresh() {
  const text = await fetch(location.href, { signal: AbortSignal.timeout(TIMEOUT) })
    .then((response) => response.text()).catch(() => "");
  // A proxy may answer in the scaler's place.
  const fresh = new DOMParser().parseFromString(text, "text/html").querySelector("main[data-time]");
  // A swap would drop the selection of someone who is copying a fix.
  stale.hidden = fresh !== null && getSelection().isCollapsed;
  if (stale.hidden) return swap(fresh);
  const why = fresh ? "The page stands still while text is selected" : "The scaler does not answer";
  stale.textContent = `${why}. This is how things stood at ${document.querySelector("main").dataset.time}.`;
}

highlight();
addEventListener("hashchange", highlight);
document.addEventListener("visibilitychange", () => document.hidden || refresh());
for (;;) {
  await new Promise((resolve) => setTimeout(resolve, INTERVAL));
  if (!document.hidden) await refresh();
}
