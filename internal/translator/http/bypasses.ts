// Finds the rules that take requests which a later rule, with more access control, would have had. That may be meant, as
// for a health check, or not, as when a canary is added beside a rule that a policy names. So it is only a warning.
import type { Collection } from "../../collection/collection.ts";
import { derive, type Read } from "../../collection/derive.ts";
import { expand } from "../../collection/expand.ts";
import { Index } from "../../collection/index.ts";
import { restricts } from "../../ir/checkpoint.ts";
import { keyIn } from "../../ir/gateway.ts";
import { checksOf, type HttpRule, nameOf, objectOf, type Origin, type VirtualHost } from "../../ir/http.ts";
import { keyOf, type ObjectMeta, titleOf } from "../../table/resources.ts";
import { condition, type Condition } from "../conditions.ts";
import { mayOverlap, prefixesOf } from "./overlap.ts";

export const BYPASSED = "postern.dev/Bypassed";

const MOST_PER_HOST = 1000;

interface Bypass {
  readonly open: Origin;
  readonly guarded: Origin;
  /** Undefined if what it lacks is an ExternalAuth filter. */
  readonly policy?: string;
}

export class Bypasses {
  readonly #byRoute: Index<Bypass>;
  readonly #byPolicy: Index<Bypass>;

  constructor(hosts: Collection<VirtualHost>) {
    const all = expand(
      "bypasses",
      [derive("hostBypasses", hosts, bypassesIn)],
      (each) => each,
      ({ open, guarded, policy = "" }) => keyIn(nameOf(open), nameOf(guarded), policy),
    );
    this.#byRoute = new Index(all, ({ open }) => objectOf(open));
    this.#byPolicy = new Index(all, ({ policy = "" }) => policy);
  }

  /** For the route whose rule is the open one. */
  byRoute(read: Read, kind: string, metadata: ObjectMeta): Condition[] {
    // What another namespace protects is its own concern, and shows on its policy.
    const own = read
      .lookup(this.#byRoute, titleOf(kind, metadata))
      .filter(({ guarded }) => guarded.object.startsWith(`${metadata.namespace}/`));
    return warning(metadata, own);
  }

  ofPolicy(read: Read, metadata: ObjectMeta): Condition[] {
    return warning(metadata, read.lookup(this.#byPolicy, keyOf(metadata)));
  }
}

function warning(metadata: ObjectMeta, bypasses: readonly Bypass[]): Condition[] {
  const describe = (origin: Origin): string => `${origin.section} of ${objectOf(origin)}`;
  const found = bypasses.slice(0, 5).map(({ open, guarded, policy }) => {
    const what = policy ? `TrafficPolicy ${policy}` : "ExternalAuth filter";
    return `Rule ${describe(open)} takes requests from rule ${describe(guarded)}, without its ${what}.`;
  });
  const message = `${found.join(" ")} Unless that is meant, protect it too, or narrow its match.`;
  return found.length > 0 ? [condition(metadata, BYPASSED, "True", { reason: "OpenRuleTakesRequests", message })] : [];
}

function bypassesIn(host: VirtualHost): Bypass[] | undefined {
  if (!host.rules.some(({ auth, checks }) => auth?.length || checks?.length)) return undefined;
  const bypasses: Bypass[] = [];
  // By the path that each has, and by each path above that, so that a host with thousands is not compared pair by pair.
  const at = new Map<string, HttpRule[]>();
  const under = new Map<string, HttpRule[]>();
  const file = (map: typeof at, path: string, rule: HttpRule): unknown =>
    map.get(path)?.push(rule) ?? map.set(path, [rule]);

  for (const rule of host.rules.toReversed()) {
    if (rule.action.type !== "forward" || rule.match.preflight) continue;
    const paths = prefixesOf(rule.match);
    const own = paths.at(-1) as string;
    const checks = checksOf(rule, host).filter(restricts);
    const has = [...checks.map(({ name }) => name), ...(rule.lifted ?? [])];
    const later = [...paths.flatMap((path) => at.get(path) ?? []), ...(under.get(own) ?? [])];
    for (const guarded of later.filter(({ match }) => mayOverlap(rule.match, match))) {
      const pair = { open: rule.origin, guarded: guarded.origin };
      const lacked = checksOf(guarded, host).filter((check) => restricts(check) && !has.includes(check.name));
      bypasses.push(...lacked.map(({ policy }) => ({ ...pair, policy })));
      if (guarded.auth?.length && !rule.auth?.length) bypasses.push(pair);
    }
    if (rule.auth?.length || rule.checks?.some(restricts)) {
      file(at, own, rule);
      for (const path of paths.slice(0, -1)) file(under, path, rule);
    }
    if (bypasses.length >= MOST_PER_HOST) break;
  }
  return bypasses.length > 0 ? bypasses : undefined;
}
