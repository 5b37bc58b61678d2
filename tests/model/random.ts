/** Seeded random numbers, so that a run of the model can be repeated. */
export function randomOf(seed) {
  let state = Math.imul(seed + 1, 0x9e3779b1);
  const next = () => {
    state = Math.imul(state, 1664525) + 1013904223 | 0;
    const mixed = Math.imul(state ^ state >>> 16, 0x45d9f3b);
    return ((mixed ^ mixed >>> 16) >>> 0) / 2 ** 32;
  };
  const between = (least, most) => least + Math.floor(next() * (most - least + 1));
  const pick = (choices) => choices[between(0, choices.length - 1)];
  const text = (length, letters) => Array.from({ length }, () => pick(letters)).join("");
  return { next, between, pick, text };
}
