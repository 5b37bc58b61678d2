import {
  type handleUnaryCall,
  type ServerWritableStream,
  status,
  type UntypedServiceImplementation,
} from "@grpc/grpc-js";
import type { Demand } from "../counting/demand.ts";
import { asScalerError, type Reason, ScalerError } from "../base/errors.ts";
import type { SharedSnapshots } from "../grid/snapshots.ts";
import type { Events } from "../telemetry/events.ts";
import { type KnownTriggers, resourceOf } from "./known_triggers.ts";
import type {
  GetMetricSpecResponse,
  GetMetricsRequest,
  GetMetricsResponse,
  IsActiveResponse,
  ScaledObjectRef,
} from "./protocol.ts";
import { metricNameOf } from "./trigger.ts";

const STATUSES: Partial<Record<Reason, status>> = {
  invalid: status.INVALID_ARGUMENT,
  limit: status.RESOURCE_EXHAUSTED,
};

export interface ServiceOptions {
  readonly triggers: KnownTriggers;
  readonly snapshots: SharedSnapshots;
  readonly events: Events;
  /** Milliseconds for a whole call. KEDA sets none, and one hung call stops that resource from scaling. */
  readonly deadline: number;
}

/** KEDA's five calls. */
export class ScalerService {
  readonly #options: ServiceOptions;
  readonly #calls = new Set<Promise<void>>();

  constructor(options: ServiceOptions) {
    this.#options = options;
  }

  handlers(): UntypedServiceImplementation {
    return {
      // It must not fail: KEDA hides that from a ScaledJob's owner, so bad metadata is left to the other calls.
      GetMetricSpec: this.#unary("GetMetricSpec", (ref: ScaledObjectRef): GetMetricSpecResponse => ({
        metricSpecs: [{ metricName: metricNameOf(ref.scalerMetadata), targetSize: 1, targetSizeFloat: 1 }],
      })),
      GetMetrics: this.#unary(
        "GetMetrics",
        async (request: GetMetricsRequest): Promise<GetMetricsResponse> => {
          const { metric } = await this.#demand(
            request.scaledObjectRef ?? { name: "", namespace: "", scalerMetadata: {} },
          );
          return {
            metricValues: [{ metricName: request.metricName, metricValue: metric, metricValueFloat: metric }],
          };
        },
      ),
      IsActive: this.#unary("IsActive", async (ref: ScaledObjectRef): Promise<IsActiveResponse> => ({
        result: (await this.#demand(ref)).active,
      })),
      StreamIsActive: this.#unimplemented("StreamIsActive"),
      StreamMetricSpec: this.#unimplemented("StreamMetricSpec"),
    };
  }

  /** Resolves when the calls now in flight have been answered. */
  async answered(): Promise<void> {
    await Promise.all(this.#calls);
  }

  async #demand(ref: ScaledObjectRef): Promise<Demand> {
    const { triggers, snapshots, events, deadline } = this.#options;
    let timer: ReturnType<typeof setTimeout> | undefined;
    try {
      const { resource, pool, target } = triggers.read(ref);
      events.report("poll", { resource, grid: target.name, pool });
      const demand = await new Promise<Demand>((resolve, reject) => {
        timer = setTimeout(() => reject(late(target.name, deadline)), deadline);
        snapshots.demand(target, pool).then(resolve, reject);
      });
      events.report("demand", { resource, demand });
      return demand;
    } catch (error) {
      events.report("pollFailure", { resource: resourceOf(ref), error: asScalerError(error) });
      throw error;
    } finally {
      clearTimeout(timer);
    }
  }

  #unary<Request, Response>(
    method: string,
    answer: (request: Request) => Response | Promise<Response>,
  ): handleUnaryCall<Request, Response> {
    return ({ request }, respond) => {
      const call = Promise.try(answer, request).then((response) => {
        respond(null, response);
        return status.OK;
      }, (error) => {
        const { reason, message } = asScalerError(error);
        const code = STATUSES[reason] ?? status.UNAVAILABLE;
        respond({ code, details: message });
        return code;
      }).then((code) => {
        this.#calls.delete(call);
        this.#options.events.report("call", { method, status: status[code] });
      });
      this.#calls.add(call);
    };
  }

  #unimplemented(method: string): (call: ServerWritableStream<unknown, unknown>) => void {
    return (call) => {
      const details = `${method} is not implemented: use the trigger type "external", not "external-push"`;
      call.emit("error", { code: status.UNIMPLEMENTED, details });
      this.#options.events.report("call", { method, status: "UNIMPLEMENTED" });
    };
  }
}

function late(grid: string, deadline: number): ScalerError {
  return new ScalerError(
    "timeout",
    `Grid ${grid} was not counted within ${deadline} ms; give the scaler more CPU`,
  );
}
