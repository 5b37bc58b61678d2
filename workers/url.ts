/** Where the counting Worker starts from. The build replaces this module with one that holds its code. */
export const WORKER_URL: URL = new URL("./counter.ts", import.meta.url);
