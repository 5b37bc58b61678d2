import "../runtime/goaway.ts";
import { Buffer } from "node:buffer";
import type { ServiceDefinition } from "@grpc/grpc-js";
import protobuf from "protobufjs";
// As text, the protos need no read permission and end up inside the bundle.
import scalerProto from "../../proto/externalscaler.proto" with { type: "text" };
import healthProto from "../../proto/health.proto" with { type: "text" };

export const SCALER_SERVICE_NAME = "externalscaler.ExternalScaler";
export const SCALER_SERVICE: ServiceDefinition = load(scalerProto, SCALER_SERVICE_NAME);
export const HEALTH_SERVICE: ServiceDefinition = load(healthProto, "grpc.health.v1.Health");

export type Metadata = Readonly<Record<string, string>>;

export interface ScaledObjectRef {
  readonly name: string;
  readonly namespace: string;
  readonly scalerMetadata: Metadata;
}

export interface GetMetricsRequest {
  readonly scaledObjectRef: ScaledObjectRef | null;
  readonly metricName: string;
}

export interface GetMetricSpecResponse {
  readonly metricSpecs: { metricName: string; targetSize: number; targetSizeFloat: number }[];
}

export interface GetMetricsResponse {
  readonly metricValues: { metricName: string; metricValue: number; metricValueFloat: number }[];
}

export interface IsActiveResponse {
  readonly result: boolean;
}

function load(proto: string, service: string): ServiceDefinition {
  const { methodsArray } = protobuf.parse(proto).root.resolveAll().lookupService(service);
  return Object.fromEntries(methodsArray.map((method) => [method.name, {
    path: `/${service}/${method.name}`,
    requestStream: method.requestStream ?? false,
    responseStream: method.responseStream ?? false,
    requestSerialize: encoder(method.resolvedRequestType!),
    requestDeserialize: decoder(method.resolvedRequestType!),
    responseSerialize: encoder(method.resolvedResponseType!),
    responseDeserialize: decoder(method.resolvedResponseType!),
  }]));
}

function encoder(type: protobuf.Type): (message: object) => Buffer {
  return (message) => Buffer.from(type.encode(type.fromObject(message)).finish());
}

function decoder(type: protobuf.Type): (bytes: Buffer) => object {
  return (bytes) => type.toObject(type.decode(bytes), { defaults: true, longs: Number, enums: String });
}
