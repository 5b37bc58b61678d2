export type { Clock } from "../base/recent.ts";
