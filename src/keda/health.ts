import {
  type handleUnaryCall,
  type ServerWritableStream,
  status,
  type UntypedServiceImplementation,
} from "@grpc/grpc-js";
import { SCALER_SERVICE_NAME } from "./protocol.ts";

interface Request {
  readonly service: string;
}

interface Response {
  readonly status: "SERVING" | "NOT_SERVING" | "SERVICE_UNKNOWN";
}

/** The scaler's own health. A Grid that is down is no reason to restart the scaler. */
export class Health {
  readonly #watchers = new Set<ServerWritableStream<Request, Response>>();
  #serving = true;

  get serving(): boolean {
    return this.#serving;
  }

  handlers(): UntypedServiceImplementation {
    const check: handleUnaryCall<Request, Response> = ({ request }, respond) => {
      const response = this.#statusOf(request);
      if (response.status === "SERVICE_UNKNOWN") {
        respond({ code: status.NOT_FOUND, details: "unknown service" });
      } else respond(null, response);
    };
    const watch = (call: ServerWritableStream<Request, Response>): void => {
      call.on("cancelled", () => this.#watchers.delete(call));
      this.#watchers.add(call);
      this.#report(call);
    };
    return { Check: check, Watch: watch };
  }

  stopServing(): void {
    this.#serving = false;
    for (const call of this.#watchers) this.#report(call);
  }

  #report(call: ServerWritableStream<Request, Response>): void {
    call.write(this.#statusOf(call.request));
    // An open stream would keep its connection from closing.
    if (!this.#serving) call.end();
  }

  #statusOf({ service }: Request): Response {
    if (service !== "" && service !== SCALER_SERVICE_NAME) return { status: "SERVICE_UNKNOWN" };
    return { status: this.#serving ? "SERVING" : "NOT_SERVING" };
  }
}
