import { expect, onTestFinished } from "vitest";
import type { ApiResource, KubeObject } from "../../internal/kube/object.ts";
import { reflect, type ReflectorEvent, type Timing } from "../../internal/kube/reflector.ts";
import type { FaultProxy } from "./fault-proxy.ts";

export interface Reflection {
  readonly events: readonly ReflectorEvent[];
  /** Each batch of changes, as "+name" for a changed object and "-key" for a removed one. */
  batches(): string[][];
  objects(): KubeObject[];
  failures(): Extract<ReflectorEvent, { type: "failed" }>[];
  /** The last word on health. */
  health(): "served" | "absent" | "failed" | undefined;
  /** Resolves when the reflector is current and has a watch open. */
  watching(): Promise<void>;
  stop(): void;
}

const QUICK: Partial<Timing> = { backoff: { firstMs: 10, maxMs: 160 }, settleMs: 200, pollMs: 50 };

/** Runs a reflector with short waits until the end of the test, and records what it emits. */
export function record(proxy: FaultProxy, resource: ApiResource, timing: Partial<Timing> = {}): Reflection {
  const events: ReflectorEvent[] = [];
  const subscription = reflect(proxy.client, resource, { ...QUICK, ...timing }).subscribe((each) => events.push(each));
  onTestFinished(() => subscription.unsubscribe());
  const changes = () => events.filter((event) => event.type === "changes");

  const reflection: Reflection = {
    events,
    batches: () =>
      changes().map(({ changed, removed }) => [
        ...changed.map(({ metadata }) => `+${metadata.name}`),
        ...removed.map((key) => `-${key}`),
      ]),
    objects: () => changes().flatMap(({ changed }) => changed),
    failures: () => events.filter((event) => event.type === "failed"),
    health() {
      const last = events.findLast((event) => event.type !== "changes");
      return last?.type === "current" ? (last.served ? "served" : "absent") : last?.type;
    },
    async watching() {
      await expect.poll(() => [reflection.health(), proxy.openWatches().length]).toEqual(["served", 1]);
    },
    stop: () => subscription.unsubscribe(),
  };
  return reflection;
}
