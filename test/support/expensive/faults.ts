import { keyOf } from "../../../internal/object/ref.ts";
import type { Condition } from "../../../internal/translator/status/conditions.ts";
import type { Manifest } from "../manifests.ts";
import type { TestPipeline } from "../pipeline.ts";

/** The conditions, anywhere in a status, that say that something is not served as it was written. */
export function faultsIn(status: unknown): Condition[] {
  if (typeof status !== "object" || !status) return [];
  if (!("reason" in status)) return Object.values(status).flatMap(faultsIn);
  const condition = status as Condition;
  const isFault =
    condition.type === "PartiallyInvalid" ||
    (["Accepted", "ResolvedRefs"].includes(condition.type) && condition.status === "False");
  return isFault ? [condition] : [];
}

export function statusOf({ statuses }: TestPipeline, { kind, metadata }: Manifest): unknown {
  return statuses[kind as keyof TestPipeline["statuses"]]?.get(keyOf(metadata));
}

export const faultsOf = (pipeline: TestPipeline, object: Manifest): Condition[] => faultsIn(statusOf(pipeline, object));
