// Turns the explanation of a request into what the dashboard shows for it: the text, and the items to highlight.
import type { Explanation } from "../explain/explain.ts";
import { sectionsOf } from "../explain/text.ts";
import { type Journey, listenerId } from "./model.ts";

/**
 * Returns the text of an explanation, which is JSON from the admin API, and the ids of the Gateway, listener, route and
 * backends that the request passes.
 */
export function journeyOf(explanation: Explanation): Journey {
  const { gateway, listener, rule, checks, outcomes } = explanation;
  const isRefused = checks.some(({ result }) => result === "refuses");
  const path = [
    gateway && `Gateway ${gateway}`,
    listener && listenerId(`${listener.kind} ${listener.object}`, listener.section),
    rule && `${rule.kind} ${rule.object}`,
    ...(isRefused ? [] : outcomes.flatMap(({ backend }) => backend?.objects ?? [])),
  ];
  return { sections: sectionsOf(explanation), path: path.flatMap((id) => id ?? []) };
}
