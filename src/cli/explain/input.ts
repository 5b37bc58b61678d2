import { ScalerError } from "../../base/errors.ts";
import { quoteInput, quotePath } from "../../base/text.ts";

/** Deno lets nobody open the second by its name. */
export const STDIN = ["-", "/dev/stdin"];

export function fileName(path: string): string {
  if (STDIN.includes(path)) return "standard input";
  // What was given as a file may be an address with a password in it.
  return /:.*@/s.test(path) ? quoteInput(path) : quotePath(path);
}

/**
 * The bytes of a file, or of standard input for `-`.
 * @throws {ScalerError} if they cannot be read or are not UTF-8. It completes a sentence about the file.
 */
export async function* chunksOf(path: string): AsyncGenerator<Uint8Array> {
  const utf8 = new TextDecoder("utf-8", { fatal: true });
  for await (const chunk of bytesOf(path)) {
    try {
      utf8.decode(chunk, { stream: true });
    } catch (error) {
      const advice = "save it again as UTF-8 (in PowerShell, with Out-File -Encoding utf8 in place of >)";
      throw new ScalerError("invalid", `is not UTF-8; ${advice}`, { cause: error });
    }
    yield chunk;
  }
}

async function* bytesOf(path: string): AsyncGenerator<Uint8Array> {
  try {
    yield* (STDIN.includes(path) ? Deno.stdin : await Deno.open(path)).readable;
  } catch (error) {
    throw new ScalerError("invalid", `cannot be read (${(error as Error).name})`, { cause: error });
  }
}
