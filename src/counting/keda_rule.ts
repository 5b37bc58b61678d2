// How KEDA's built-in scaler matches. A blank is no wildcard, which is all that keeps its pools apart.
import { type Capabilities, sameIgnoringCase } from "./capabilities.ts";
import { platformGroup } from "./platforms.ts";
import { isOwnBrowser, type Pool } from "./pool.ts";

export function kedaClaims(pool: Pool, request: Capabilities): boolean {
  return hasVersion(pool, request) && sameIgnoringCase(request.name, pool.browserName) &&
    hasTheRest(pool, request);
}

export function kedaOwns(pool: Pool, stereotype: Capabilities): boolean {
  return hasVersion(pool, stereotype) && isOwnBrowser(pool, stereotype) && hasTheRest(pool, stereotype);
}

function hasVersion({ browserVersion }: Pool, { version }: Capabilities): boolean {
  return version === "" ? browserVersion === "" : browserVersion.startsWith(version);
}

function hasTheRest(pool: Pool, { platform, downloads, further }: Capabilities): boolean {
  for (const [key, value] of pool.required) if (further.get(key) !== value) return false;
  return (pool.downloads || !downloads) &&
    (platform === pool.platformName || platformGroup(platform) === platformGroup(pool.platformName));
}
