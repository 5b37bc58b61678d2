import { ScalerError } from "../../base/errors.ts";
import { quotePath } from "../../base/text.ts";

/** Deno lets nobody open the second by its name. */
export const STDIN = ["-", "/dev/stdin"];

export function fileName(path: string): string {
  return STDIN.includes(path) ? "standard input" : quotePath(path);
}

/** The bytes of a file, or of standard input for `-`. */
export async function* chunksOf(path: string): AsyncGenerator<Uint8Array> {
  try {
    yield* (STDIN.includes(path) ? Deno.stdin : await Deno.open(path)).readable;
  } catch (error) {
    throw new ScalerError("invalid", `cannot be read (${(error as Error).name})`, { cause: error });
  }
}

export async function textOf(path: string): Promise<string> {
  const bytes = await new Blob(await Array.fromAsync(chunksOf(path)) as BlobPart[]).bytes();
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch (error) {
    throw new ScalerError("invalid", "is not UTF-8; save it again as UTF-8", { cause: error });
  }
}
