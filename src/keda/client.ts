import { type ChannelCredentials, Client, credentials, type MethodDefinition } from "@grpc/grpc-js";
import {
  type GetMetricSpecResponse,
  type GetMetricsResponse,
  type IsActiveResponse,
  type ScaledObjectRef,
  SCALER_SERVICE,
} from "./protocol.ts";

/** Calls an external scaler as KEDA does. */
export class KedaClient extends Client {
  constructor(address: string, security: ChannelCredentials = credentials.createInsecure()) {
    super(address, security, { "grpc.enable_http_proxy": 0, "grpc.use_local_subchannel_pool": 1 });
  }

  call<Response>(method: MethodDefinition<unknown, Response>, request: unknown): Promise<Response> {
    return new Promise((resolve, reject) => {
      const { path, requestSerialize, responseDeserialize } = method;
      this.makeUnaryRequest(path, requestSerialize, responseDeserialize, request, (error, response) => {
        if (error) reject(error);
        else resolve(response!);
      });
    });
  }

  /** The three calls of one poll, in turn. */
  async poll(ref: ScaledObjectRef): Promise<{ metricName: string; metric: number; active: boolean }> {
    const { metricSpecs } = await this.call<GetMetricSpecResponse>(SCALER_SERVICE.GetMetricSpec!, ref);
    const { metricName } = metricSpecs[0]!;
    const request = { scaledObjectRef: ref, metricName };
    const { metricValues } = await this.call<GetMetricsResponse>(SCALER_SERVICE.GetMetrics!, request);
    const { result } = await this.call<IsActiveResponse>(SCALER_SERVICE.IsActive!, ref);
    return { metricName, metric: metricValues[0]!.metricValue, active: result };
  }
}
