// Holds the reference and `postern explain` against Envoy.
import { expect } from "vitest";
import { freePort } from "../support/ports.ts";
import type { Form } from "../support/shards.ts";
import { asSeenBy, serve } from "./envoy.ts";
import { explainer } from "./explained.ts";
import { generate, PORTS } from "./generator.ts";
import { decide } from "./reference.ts";

/** Every reason that the reference can give. A run that misses one proves nothing about it. */
export const REASONS = [
  ["no listener", "no listener for the SNI", "no listener for the Host", "misdirected", "no rule", "only match"],
  ["exact hostname", "longer hostname", "older route", "route's name", "earlier rule"],
  ["exact path", "longer pattern", "longer prefix", "method", "more headers", "more query parameters"],
  ["GRPCRoute first", "longer gRPC service", "longer gRPC method", "more gRPC headers", "unavailable"],
  ["HTTPRoute keeps gRPC-Web"],
  ["unknown filter", "missing backend", "bad pattern", "no TLSRoute", "listeners conflict"],
  ["only match", "exact hostname", "longer hostname", "older route", "route's name", "missing backend"].map(
    (reason) => `TLSRoute: ${reason}`,
  ),
].flat();

const CLIENTS = 4;

/** Fails on any disagreement, and adds the reason of each answer to `counts`. */
export async function compare(
  seed: number,
  requests: number,
  counts: Record<string, number>,
  form: Form,
): Promise<void> {
  const ports: number[] = [];
  while (ports.length < PORTS) ports.push(await freePort());
  const { scenario, nextRequest } = generate(seed, ports);
  const waiting = Array.from({ length: requests }, nextRequest).values();
  const disagreements: string[] = [];

  const { manifests, ask, nacks } = await serve(scenario, form);
  const explain = explainer(manifests);
  async function work() {
    for (const request of waiting) {
      const { answer, reason } = decide(scenario, request);
      const [expected, actual] = [asSeenBy(request, answer), await ask(request)];
      counts[reason] = (counts[reason] ?? 0) + 1;
      const explained = asSeenBy(request, explain(request));
      if (actual !== explained)
        disagreements.push(`${JSON.stringify(request)}: ${actual}, but explain says ${explained}`);
      if (actual !== expected) disagreements.push(`${JSON.stringify(request)}: ${actual}, not ${expected} (${reason})`);
    }
  }
  await Promise.all(Array.from({ length: CLIENTS }, work));
  expect(await nacks()).toBe(0);
  expect(disagreements.slice(0, 10).join("\n"), `seed ${seed}, ${disagreements.length} disagreements`).toBe("");
}
