import { configureSync, getLogger, type LogRecord } from "@logtape/logtape";

export const LOG_LEVELS = ["debug", "info", "warn", "error"] as const;
export type LogLevel = typeof LOG_LEVELS[number];

/** Messages are constants, and all that varies goes in the fields: braces in a message would be a template. */
export const log = getLogger("scaler");

/** Sends the log to standard error as JSON lines. Until then it is silent. */
export function startLogging(level: LogLevel): void {
  configureSync({
    sinks: { stderr: write },
    loggers: [
      { category: "scaler", lowestLevel: level === "warn" ? "warning" : level, sinks: ["stderr"] },
      { category: ["logtape", "meta"], lowestLevel: "error", sinks: ["stderr"] },
    ],
  });
}

function write({ timestamp, level, message, properties }: LogRecord): void {
  const time = new Date(timestamp).toISOString();
  const line = {
    time,
    level: level === "warning" ? "warn" : level,
    message: message.join(""),
    ...properties,
  };
  console.error("%s", JSON.stringify(line));
}
