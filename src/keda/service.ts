import type { Buffer } from "node:buffer";
import {
  type handleUnaryCall,
  type ServerWritableStream,
  type ServiceDefinition,
  status,
  type UntypedServiceImplementation,
} from "@grpc/grpc-js";
import { asScalerError, type Reason, ScalerError } from "../base/errors.ts";
import type { PollBudget } from "./charges.ts";
import {
  type GetMetricSpecResponse,
  type GetMetricsRequest,
  type GetMetricsResponse,
  type IsActiveResponse,
  type ScaledObjectRef,
  SCALER_SERVICE,
} from "./protocol.ts";
import { metricNameOf } from "./trigger.ts";

const STATUSES: Partial<Record<Reason, status>> = {
  invalid: status.INVALID_ARGUMENT,
  limit: status.RESOURCE_EXHAUSTED,
};

/** grpc-js keeps a request until its call ends, and a decoded one can take ten times its bytes. */
export const UNDECODED_SERVICE: ServiceDefinition = Object.fromEntries(
  Object.entries(SCALER_SERVICE).map(([name, method]) => [
    name,
    { ...method, requestDeserialize: (message: Buffer) => message },
  ]),
);

export interface ServiceOptions {
  /** A trigger's answer. It settles within the call's deadline, and keeps no hold on `ref` while it waits. */
  readonly poll: (
    ref: ScaledObjectRef,
    method: "GetMetrics" | "IsActive",
  ) => Promise<{ metric: number; active: boolean }>;
  /** Hears of each of KEDA's calls once it has been answered. */
  readonly onCall: (method: string, status: string) => void;
}

/** KEDA's five calls. */
export class ScalerService {
  readonly #options: ServiceOptions;
  readonly #calls = new Set<Promise<void>>();
  #budget: PollBudget | undefined;

  constructor(options: ServiceOptions) {
    this.#options = options;
  }

  /** From now on, a poll that this budget has no room for is refused. */
  limitPolls(budget: PollBudget): void {
    this.#budget = budget;
  }

  /** For `UNDECODED_SERVICE`. None of them keeps its decoded request while it waits. */
  handlers(): UntypedServiceImplementation {
    return {
      // It must not fail: KEDA hides that from a ScaledJob's owner, so bad metadata is left to the other calls.
      GetMetricSpec: this.#unary("GetMetricSpec", (ref: ScaledObjectRef): GetMetricSpecResponse => ({
        metricSpecs: [{ metricName: metricNameOf(ref.scalerMetadata), targetSize: 1, targetSizeFloat: 1 }],
      })),
      GetMetrics: this.#unary(
        "GetMetrics",
        ({ scaledObjectRef, metricName }: GetMetricsRequest): Promise<GetMetricsResponse> =>
          this.#options.poll(scaledObjectRef ?? { name: "", namespace: "", scalerMetadata: {} }, "GetMetrics")
            .then(({ metric }) => ({
              metricValues: [{ metricName, metricValue: metric, metricValueFloat: metric }],
            })),
      ),
      IsActive: this.#unary(
        "IsActive",
        (ref: ScaledObjectRef): Promise<IsActiveResponse> =>
          this.#options.poll(ref, "IsActive").then(({ active }) => ({ result: active })),
      ),
      StreamIsActive: this.#unimplemented("StreamIsActive"),
      StreamMetricSpec: this.#unimplemented("StreamMetricSpec"),
    };
  }

  /** Resolves when the calls now in flight have been answered. */
  async answered(): Promise<void> {
    await Promise.all(this.#calls);
  }

  #unary<Request, Response>(
    method: string,
    answer: (request: Request) => Response | Promise<Response>,
  ): handleUnaryCall<Buffer, Response> {
    return (call, callback) => {
      // The callback holds the whole connection, which a cancelled call must not keep alive while its poll ends.
      let respond: typeof callback | undefined = callback;
      call.once("cancelled", () => respond = undefined);
      let release: (() => void) | undefined;
      const start = (message: Buffer, peer: string): Response | Promise<Response> => {
        if (method !== "GetMetricSpec") release = this.#budget?.take(peer, message.length);
        return answer(decode(method, message));
      };
      const done = Promise.try(start, call.request, call.getPeer()).then((response) => {
        respond?.(null, response);
        return status.OK;
      }, (error) => {
        const { reason, message } = asScalerError(error);
        const code = STATUSES[reason] ?? status.UNAVAILABLE;
        respond?.({ code, details: message });
        return code;
      }).then((code) => {
        release?.();
        this.#calls.delete(done);
        this.#options.onCall(method, status[code]);
      });
      this.#calls.add(done);
    };
  }

  #unimplemented(method: string): (call: ServerWritableStream<unknown, unknown>) => void {
    return (call) => {
      const details = `${method} is not implemented: use the trigger type "external", not "external-push"`;
      call.emit("error", { code: status.UNIMPLEMENTED, details });
      this.#options.onCall(method, "UNIMPLEMENTED");
    };
  }
}

function decode<Request>(method: string, message: Buffer): Request {
  try {
    return SCALER_SERVICE[method]!.requestDeserialize(message);
  } catch (error) {
    throw new ScalerError("invalid", `the message is not a request of ${method}`, { cause: error });
  }
}
