// Translates the Gateway API's XBackendTrafficPolicy, which gives a Service or an XBackend a retry budget and session
// persistence. The code that resolves a backendRef reads the result.
// Postern's own TrafficPolicy is in the folder `traffic`.
import type { XBackendTrafficPolicyRetryConstraint as RetryConstraint } from "../../../api/gateway/types.ts";
import { derive } from "../../collection/derive.ts";
import type { RetryBudget } from "../../ir/backend.ts";
import type { Session } from "../../ir/http.ts";
import { Field } from "../../object/field.ts";
import { Problem } from "../../object/problem.ts";
import { keyOf, refTo } from "../../object/ref.ts";
import { EXPERIMENTAL_GROUP } from "../../table/resources.ts";
import type { Table } from "../../table/table.ts";
import { translateSession } from "../route/http/session.ts";
import { milliseconds } from "../values/duration.ts";
import { Policies } from "./policies.ts";
import { targetsOf } from "./targets.ts";

/** What one XBackendTrafficPolicy sets. */
export interface XBackendTraffic {
  readonly retryBudget?: RetryBudget;
  readonly session?: Session;
}

/** Returns all the XBackendTrafficPolicies, translated. `derive` is a cached map (see collection/collection.ts). */
export function xBackendTrafficPolicies(table: Table): Policies<XBackendTraffic> {
  return new Policies(
    derive("xBackendTraffic", table.xBackendTrafficPolicies, ({ metadata, spec }) => {
      const { retryConstraint, sessionPersistence } = spec;
      const kind = "XBackendTrafficPolicy";
      const session =
        sessionPersistence &&
        translateSession(sessionPersistence, Field.of(refTo(kind, metadata), "spec"), `${kind}/${keyOf(metadata)}`);
      return {
        kind,
        metadata,
        targets: targetsOf(metadata, spec.targetRefs, { Service: "", XBackend: EXPERIMENTAL_GROUP }),
        value:
          session instanceof Problem
            ? session.with({ reason: "Invalid" })
            : { session, retryBudget: retryConstraint && translateRetryBudget(retryConstraint) },
        unresolved: [],
      };
    }),
  );
}

/**
 * Translates `retryConstraint` to Envoy's retry budget. Envoy's minimum is a number of retries under way at once, and
 * not a rate, so `minRetryRate.count` is taken as that.
 */
function translateRetryBudget({ budget, minRetryRate }: RetryConstraint): RetryBudget {
  return { percent: budget.percent, intervalMs: milliseconds(budget.interval), minConcurrent: minRetryRate.count ?? 0 };
}
