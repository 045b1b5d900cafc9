// Finds the rules that fail all their traffic because they have nowhere to send it. The Gateway API allows a rule with no
// backend, or with every weight at 0, so the route's status is good.
import { nameOf } from "../../ir/http.ts";
import { Problem } from "../../object/problem.ts";
import { type Snapshot, valuesIn } from "../snapshot.ts";
import { acceptedRules } from "./accepted-rules.ts";

const HTTP_REMEDY = "so its requests fail. Give it one, a redirect, or a TrafficPolicy with `respond`";
const STREAM_REMEDY = "so its traffic is dropped. Raise a weight";

/** Returns a warning for each such rule. */
export function rulesWithoutBackend(snapshot: Snapshot): Problem[] {
  const candidates = acceptedRules(snapshot).filter(
    ({ written: { backendRefs = [], filters = [] } }) =>
      !backendRefs.some(({ weight }) => weight > 0) && !filters.some(({ type }) => type === "RequestRedirect"),
  );
  if (candidates.length === 0) return [];

  // A policy may answer in the backend's place, which only the translation shows. Such an answer says why it is given.
  const failing = new Set(
    valuesIn(snapshot.ir.virtualHosts)
      .flatMap(({ rules }) => rules)
      .filter(({ action, match }) => action.type === "respond" && !action.why && !match.preflight)
      .map(({ origin }) => nameOf(origin)),
  );
  return candidates.flatMap(({ origin, field, isHttp }) => {
    if (isHttp && !failing.has(nameOf(origin))) return [];
    const message = `${field} has no backend with a weight above 0, ${isHttp ? HTTP_REMEDY : STREAM_REMEDY}.`;
    return new Problem(field, "NoBackend", message, "warning");
  });
}
