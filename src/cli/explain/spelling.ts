import { distance } from "fastest-levenshtein";
import type { Manifest } from "../../diagnosis/cluster/facts.ts";
import type { Metadata } from "../../keda/protocol.ts";
import { TRIGGER_KEYS } from "../../keda/trigger.ts";

/** KEDA reads these itself. */
const KEDA_KEYS = ["scalerAddress", "enableTLS", "tlsCertFile"];
const KNOWN_KEYS = [...TRIGGER_KEYS, ...TRIGGER_KEYS.map((key) => `${key}FromEnv`), ...KEDA_KEYS];
/** Of one trigger. More would be no slips of the pen, and each is compared with every known key. */
const MAX_STRAY_KEYS = 20;

export function strayKeysOf(metadata: Metadata): NonNullable<Manifest["strayKeys"]> {
  return Object.keys(metadata).filter((key) => !KNOWN_KEYS.includes(key)).slice(0, MAX_STRAY_KEYS).map(
    (key) => {
      const typed = key.toLowerCase().replace(/[^a-z]/g, "");
      const meant = KNOWN_KEYS.find((known) => isSlipFor(typed, known.toLowerCase()));
      return { key, meant: meant && metadata[meant]?.trim() ? undefined : meant };
    },
  );
}

/**
 * A slip is one wrong letter, two letters swapped, or a key cut short, as `platform` is. Two wrong letters can make
 * another word: `minNodes` is not `maxNodes`, nor `safeSsl` `unsafeSsl`.
 */
function isSlipFor(typed: string, known: string): boolean {
  if (Math.abs(typed.length - known.length) > 1) return typed.length >= 7 && known.startsWith(typed);
  const letters = (word: string): string => [...word].sort().join("");
  return distance(typed, known) <= (letters(typed) === letters(known) ? 2 : 1);
}
