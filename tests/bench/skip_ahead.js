// Loaded before the scaler: each SIGUSR2 moves its clock on by a minute, so that an hour of history takes no hour.
const now = performance.now.bind(performance);
let skipped = 0;
performance.now = () => now() + skipped;
Deno.addSignalListener("SIGUSR2", () => skipped += 60_000);
