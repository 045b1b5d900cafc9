// Turns what a proxy reports of a request into the terms of the objects that users wrote, and leaves out what the asker may not see.
import { objectTitles } from "../../ir/backend.ts";
import type { Origin } from "../../ir/http.ts";
import { keyIn } from "../../ir/keys.ts";
import { isRoute, titleOf } from "../../object/ref.ts";
import type { LoggedRequest } from "../../xds/logged-request.ts";
import { originAsWritten, ruleNameOf, titleOfPolicy } from "../ingress-names.ts";
import type { Subject } from "../overview/build.ts";
import { parseReceivedKey, parseReceivedTitleKey } from "../received-key.ts";
import type { Scope } from "../tenant/scope.ts";
import { causeOf, failureOf } from "./causes.ts";
import type { Destination, RequestEntry } from "./model.ts";

/** The rule that Envoy names. */
interface NamedRule extends Destination {
  /** Left out if the rule is a listener's own, or no rule matched. */
  readonly origin?: Origin;
}

/** Serves one question. It remembers what it has looked up, since most requests share their rule and their cause with others. */
export class Describer {
  readonly #rules = new Map<string, NamedRule>();
  readonly #causes = new Map<string, string>();

  /** `tenant` is set for someone who may see only one namespace. */
  constructor(
    private readonly subject: Subject,
    private readonly tenant?: Scope,
  ) {}

  /** Returns the rule that took the request. */
  ruleOf({ route: name }: LoggedRequest): NamedRule {
    const rule = this.#rules.get(name) ?? this.#parseRule(name);
    this.#rules.set(name, rule);
    return rule;
  }

  /** A tenant sees the requests of its own routes. An Ingress that another namespace has added to is partly that one's. */
  isVisible(request: LoggedRequest): boolean {
    const { tenant } = this;
    if (!tenant) return true;
    const { origin, route = "" } = this.ruleOf(request);
    if (!origin || !tenant.owns(origin)) return false;
    return origin.kind !== "Ingress" || !tenant.mergedIngresses.has(parseReceivedTitleKey(route));
  }

  /** Returns the backend that the request was sent towards. Envoy names the rule's cluster for a refused request too. */
  backendOf({ gateway, cluster, endpoint, flags }: LoggedRequest): string | undefined {
    if (!endpoint && !flags.includes("UH")) return undefined;
    return objectTitles(this.subject.ir.backends.get(keyIn(gateway, cluster))?.target).join(" or ") || undefined;
  }

  /** Returns why a request failed. Call it only for one that did. */
  causeOf(request: LoggedRequest): string {
    const { gateway, route, cluster, status, grpcStatus, flags, details, refusedBy, backendFailure } = request;
    const key = keyIn(gateway, route, cluster, status, grpcStatus, flags, details, refusedBy, backendFailure);
    const cause =
      this.#causes.get(key) ??
      causeOf(this.subject, request, {
        origin: this.ruleOf(request).origin,
        backend: this.backendOf(request) ?? "the backend",
        nameOfPolicy: (policy) => this.#nameOfPolicy(policy),
      });
    this.#causes.set(key, cause);
    return cause;
  }

  entryOf(request: LoggedRequest): RequestEntry {
    const { gateway, proxy, client, method, requestId, flags, weight } = request;
    const { route, rule } = this.ruleOf(request);
    const [backend, failure] = [this.backendOf(request), failureOf(request)];
    // A ReferenceGrant lets a route name another namespace's backend, but not see its addresses. Envoy's details may have one.
    const isForeign =
      !!backend && backend.split(" or ").some((title) => this.tenant?.ownsKey(parseReceivedTitleKey(title)) === false);
    return {
      time: new Date(Number(request.startMs) || 0).toISOString(),
      gateway,
      proxy,
      client,
      method,
      url: urlOf(request),
      status: Number(request.status),
      durationMs: Number(request.durationMs),
      route,
      rule,
      backend,
      endpoint: (backend && !isForeign && request.endpoint) || undefined,
      requestId: requestId || undefined,
      failure,
      cause: failure && this.causeOf(request),
      flags: flags || undefined,
      details: isForeign ? undefined : request.details,
      oneIn: weight > 1 ? weight : undefined,
    };
  }

  /** Reads a name that `nameOf` gave a route in Envoy, such as "HTTPRoute/shop/web/0". */
  #parseRule(text: string): NamedRule {
    const [kind = "", namespace = "", name = "", section = ""] = text.split("/");
    const origin = { kind, namespace, name, section };
    if (!isRoute(origin)) return {};
    const written = originAsWritten(this.subject.table, origin);
    // What Postern adds for an Ingress controller, such as its default 404, is no user's route.
    return isRoute(written) ? { origin, route: titleOf(written), rule: ruleNameOf(written) } : {};
  }

  #nameOfPolicy(key: string): string {
    const { table } = this.subject;
    const isHidden = this.tenant && !this.tenant.reliesOn(parseReceivedKey(key).namespace);
    return isHidden ? "a policy of another namespace" : titleOfPolicy(table, key);
  }
}

/** Returns the URL that the client asked for, without what may be a credential: a user in the Host, and a parameter in the path. */
function urlOf({ scheme, host, port, path }: LoggedRequest): string {
  if (!host && !path) return "";
  const protocol = scheme === "https" ? "https" : "http";
  const hostname = host.replace(/^.*@/s, "").replace(/:\d*$/, "");
  const isUsualPort = port === (protocol === "https" ? "443" : "80");
  // As in ;jsessionid=SECRET. A fragment is as private as a query.
  return `${protocol}://${hostname}${isUsualPort ? "" : `:${port}`}${path.replace(/#.*/s, "").replace(/(;[^=/]*=)[^;/]*/g, "$1")}`;
}
