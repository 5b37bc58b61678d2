export type { Events } from "../fleet/events.ts";
