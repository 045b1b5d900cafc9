// Adds to a diff the protection that Postern does not give: ingress-nginx's annotations on a route, and other controllers'
// policies. Neither is in the IR, so comparing requests cannot find them.
import { isRoute, keyOf, type ObjectRef, titleOf } from "../../object/ref.ts";
import { listAt, textAt } from "../../provider/files/admission/schema.ts";
import { routesByKind, type Table } from "../../table/table.ts";
import type { LostProtection } from "../check/lost-protection.ts";
import type { Diff, Extent } from "./result.ts";

/**
 * What only the new version has becomes a lost check, or a doubt if its target is not in the files. What both have is
 * no difference, and is returned as a caveat.
 */
export function withUnenforced(
  diff: Diff,
  [before, after]: readonly [readonly LostProtection[], readonly LostProtection[]],
  table: Table,
): { diff: Diff; caveats: string[] } {
  const known = new Set(
    before.flatMap(({ check, targets }) => [check, ...targets.map((each) => check + titleOf(each))]),
  );
  const access: Diff["access"][number][] = [];
  const doubts = [...diff.doubts];
  const caveats: string[] = [];
  for (const { check, problem, targets } of after) {
    const added = targets.filter((target) => !known.has(check + titleOf(target)));
    const message = `${titleOf(problem.object)}: ${problem.message}`;
    const extent = added[0] && extentOf(added[0], table);
    if (extent)
      access.push({ change: "lost", check, details: [problem.message], ...extent, rules: added.map(titleOf) });
    else if (added.length > 0 || !known.has(check)) doubts.push({ message, hosts: [] });
    else caveats.push(message);
  }
  return { diff: { ...diff, access: [...access, ...diff.access], doubts }, caveats };
}

/** Makes an example from the target's first listener, hostname and path. It ignores any other conditions of the match. */
function extentOf(target: ObjectRef, table: Table): Omit<Extent, "rules"> | undefined {
  const route = isRoute(target) ? routesByKind(table)[target.kind].get(keyOf(target))?.spec : undefined;
  const parents = route?.parentRefs ?? [target];
  const candidates = parents.flatMap((parent) => {
    const key = keyOf({ namespace: parent.namespace ?? target.namespace, name: parent.name });
    const listeners = (parent.kind === "Gateway" && table.gateways.get(key)?.spec.listeners) || [];
    const section = textAt(parent, "sectionName");
    return listeners.filter(({ name }) => (section ?? name) === name).map((listener) => ({ key, listener }));
  });
  const [first] = candidates;
  if (!first) return undefined;

  const { protocol, port, hostname } = first.listener;
  const scheme = protocol.toLowerCase();
  const isDefaultPort = (scheme === "http" && port === 80) || (scheme === "https" && port === 443);
  const origin = (host: string): string => `${scheme}://${host}${isDefaultPort ? "" : `:${port}`}`;
  const written = listAt(route, "hostnames").map(String);
  const hostnames = written.length > 0 ? written : [hostname ?? "*"];
  const host = (hostnames[0] ?? "").replace(/^\*$/, "example.com").replace(/^\*/, "any");
  const isPattern = textAt(route, "rules", 0, "matches", 0, "path", "type") === "RegularExpression";
  const path = isPattern ? undefined : textAt(route, "rules", 0, "matches", 0, "path", "value");
  const url = origin(host) + (scheme.startsWith("http") ? (path ?? "/") : "");
  return { gateway: first.key, hosts: hostnames.map(origin), example: { url, gateway: first.key } };
}
