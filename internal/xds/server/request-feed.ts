// One proxy's part in live traffic: the two resources that tell it where to report its requests and how many of them
// (encode/live-traffic.ts), and the reading of its reports. Each xDS stream has one.
import { randomUUID } from "node:crypto";
import {
  encodeLiveTrafficEndpoint,
  encodeLiveTrafficRuntime,
  LIVE_TRAFFIC,
  type ReplicaAddress,
} from "../encode/live-traffic.ts";
import { classOf, type LoggedRequest, REPORTED_FIELDS, type Sampling } from "../logged-request.ts";
import { type Resource, versioned } from "../resource.ts";
import { Sampler } from "./sampler.ts";

export class RequestFeed {
  /** Only this stream's proxy is told the key, so a report that has it is from that proxy. */
  readonly key = randomUUID();
  readonly endpoint: Resource;
  /** Is set by the stream, which sends `runtime` again when this is called. */
  onChange = (): void => {};
  /** Whether the proxy has asked for the runtime. One that has not was started with another bootstrap, and cannot report. */
  canReport = false;
  /** Set while someone watches. */
  #sampler: Sampler | undefined;
  /** The sampling that the proxy has acknowledged. */
  #inForce: Sampling | undefined;

  constructor(
    readonly gateway: string,
    readonly proxy: string,
    address: ReplicaAddress,
  ) {
    this.endpoint = { gateway, name: LIVE_TRAFFIC, ...versioned(encodeLiveTrafficEndpoint(address, this.key)) };
  }

  get runtime(): Resource {
    const body = encodeLiveTrafficRuntime(this.#sampler?.sampling);
    return { gateway: this.gateway, name: LIVE_TRAFFIC, ...versioned(body) };
  }

  get isWatched(): boolean {
    return !!this.#sampler;
  }

  /** Whether the proxy is watched, and has not acknowledged that yet. */
  get isStarting(): boolean {
    return this.canReport && this.isWatched && !this.#inForce;
  }

  /** Has the proxy report one request in `oneIn` at first. */
  start(oneIn: number): void {
    this.#sampler = new Sampler(oneIn, performance.now());
    this.onChange();
  }

  stop(): void {
    this.#sampler = undefined;
    this.onChange();
  }

  /** Runs `send`, which must take `runtime` at once, and resolve when the proxy has answered. */
  async deliver(send: () => Promise<void>): Promise<void> {
    this.canReport = true;
    const sampling = this.#sampler?.sampling;
    await send();
    if (sampling !== this.#inForce) this.#sampler?.restart(performance.now());
    this.#inForce = sampling;
  }

  /** Fits the sampling to an allowance of reports a second, unless the last change is still on its way. */
  adjust(allowance: number): void {
    if (!this.#sampler || this.#sampler.sampling !== this.#inForce) return;
    this.#sampler.adjust(allowance, performance.now());
    if (this.#sampler.sampling !== this.#inForce) this.onChange();
  }

  /** Parses reports, and counts them. */
  read(reports: Iterable<string>): LoggedRequest[] {
    const sampler = this.#sampler;
    if (!sampler) return [];
    const { gateway, proxy } = this;
    return Array.from(reports, (report) => {
      const request: Record<string, string | number> = { gateway, proxy, weight: 1 };
      const lines = report.split("\n", REPORTED_FIELDS.length);
      for (const [index, field] of REPORTED_FIELDS.entries())
        request[field] = lines[index] === "-" ? "" : (lines[index] ?? "");
      const statusClass = classOf(Number(request["status"]));
      sampler.count(statusClass);
      request["weight"] = (this.#inForce ?? sampler.sampling)[statusClass];
      return request as unknown as LoggedRequest;
    });
  }
}
