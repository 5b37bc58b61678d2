export const BUNDLE = "dist/selenium-grid-scaler.js";

/** Runs the Deno that runs this task, and ends the task if that fails. */
export async function deno(...args: string[]): Promise<void> {
  const { code } = await new Deno.Command(Deno.execPath(), { args }).spawn().status;
  if (code !== 0) Deno.exit(code);
}
