// Turns the IR into the JSON that `postern translate`, `explain` and `diff` print. Scripts read that JSON, so its names
// and its shape stay the same when the types of the IR change: a field that is renamed or only for Postern's own use is
// mapped or hidden here. Objects appear as text, such as "default/web", and defaults are left out. A field that is
// destructured into a name such as `_` is hidden.
import { mapValues, omit } from "es-toolkit";
import { isRoute, keyOf, titleOf } from "../object/ref.ts";
import type { Check, AccessListener } from "./access.ts";
import type { Backend, Endpoints, GatewayBackend, Target } from "./backend.ts";
import type { Defaulted } from "./defaulted.ts";
import type { Certificate, Gateway, Listener } from "./gateway.ts";
import type { HttpRule, Origin, WeightedBackend, VirtualHost } from "./http.ts";
import type { TcpProxy } from "./stream.ts";

/** An `Origin` as it is printed. */
export interface PrintedOrigin {
  readonly kind: string;
  /** The object's key, such as "default/web". */
  readonly object: string;
  readonly section: string;
}

export function printedOrigin(origin: Origin): PrintedOrigin {
  return { kind: origin.kind, object: keyOf(origin), section: origin.section };
}

/** Returns a printed origin as people read it, such as "HTTPRoute default/web, rule admin". */
export function describePrintedOrigin(origin: PrintedOrigin): string {
  // These have no rules or listeners to name, and their sections are phrases such as "path /api".
  if (origin.kind === "Ingress" || origin.kind === "ProxyConfig")
    return `${origin.kind} ${origin.object}, ${origin.section}`;
  return `${origin.kind} ${origin.object}, ${isRoute(origin) ? "rule" : "listener"} ${origin.section}`;
}

export function printedGateway({ ref: _, ...gateway }: Gateway): object {
  return gateway;
}

export function printedListener({ udpRoute: _, ...listener }: Listener): object {
  const { clients, chains, hostnameChains, tracing } = listener;
  return {
    ...listener,
    clients: withoutDefaults(clients),
    tracing: tracing && withPrintedOrigin(tracing),
    chains: chains.map(withPrintedOrigin),
    ...(hostnameChains && { hostnameChains: hostnameChains.map(withPrintedOrigin) }),
  };
}

export function printedHost(host: VirtualHost): object {
  const { gatewayWide, rules } = host;
  return {
    ...withPrintedKeys(withPrintedOrigin(host)),
    ...(gatewayWide && { gatewayWide: { ...gatewayWide, checks: gatewayWide.checks.map(printedCheck) } }),
    rules: rules.map(printedRule),
  };
}

export function printedRule(rule: HttpRule): object {
  const { action, checks, readAs, yieldsTo } = rule;
  return withPrintedKeys({
    ...withPrintedOrigin(rule),
    action: withoutDefaults(
      action.type === "forward" ? { ...action, shares: action.shares.map(printedShare) } : action,
    ),
    ...(checks && { checks: checks.map(printedCheck) }),
    ...(readAs && { readAs: printedOrigin(readAs) }),
    ...(yieldsTo && { yieldsTo: yieldsTo.map(withPrintedOrigin) }),
  });
}

export function printedTcpProxy(proxy: TcpProxy): object {
  return withPrintedOrigin(withoutDefaults(proxy));
}

export function printedAccessListener({ limiter: _, owner: _owner, ...accessListener }: AccessListener): object {
  return accessListener.secret ? { ...accessListener, secret: keyOf(accessListener.secret) } : accessListener;
}

/** Prints a backend without `connection`, which holds the defaults, and without the fields that only Postern uses. */
export function printedBackend({
  connection: _,
  baseName: _baseName,
  ...backend
}: Pick<Backend, "target"> & Partial<GatewayBackend>): object {
  const { tls, target } = backend;
  return {
    ...backend,
    ...(typeof tls === "object" && { tls: { ...tls, bundle: tls.bundle && omit(tls.bundle, ["source"]) } }),
    target: printedTarget(target),
  };
}

export function printedEndpoints(endpoints: Endpoints): object {
  return { ...endpoints, service: endpoints.service && keyOf(endpoints.service) };
}

export function printedCertificate({ secretRef: _, ...certificate }: Certificate): object {
  return { ...certificate, chain: "[redacted]", privateKey: "[redacted]" };
}

type WithoutDefaults<T> = { [Key in keyof T]: T[Key] extends Defaulted<infer Value> ? Value | undefined : T[Key] };

/**
 * Replaces each `Defaulted` field with its value, or with undefined if that is the default:
 * only what is set is printed.
 */
export function withoutDefaults<T extends object>(fields: T): WithoutDefaults<T> {
  return mapValues(fields, (field) => {
    if (!isDefaulted(field)) return field;
    return field.isDefault ? undefined : field.value;
  }) as WithoutDefaults<T>;
}

function isDefaulted(field: unknown): field is Defaulted<unknown> {
  return typeof field === "object" && field !== null && "isDefault" in field;
}

function printedTarget(target: Target): object {
  if (target.type === "pool") {
    const members = target.members.map((member) => ({
      ...member,
      target: member.target && printedTarget(member.target),
    }));
    return { ...target, members };
  }
  const { type, ref, ...rest } = target;
  // The JSON's name for an access listener is "checkpoint".
  return { type: type === "accessListener" ? "checkpoint" : type, object: titleOf(ref), ...rest };
}

function printedShare({ baseName: _, ...share }: WeightedBackend): WeightedBackend {
  return share;
}

function printedCheck({ policyNamespace: _, ...check }: Check): object {
  if (!check.authServer) return check;
  const { object: _object, ...authServer } = check.authServer;
  return { ...check, authServer };
}

/** The fields of hosts and rules that are printed under another name. */
const PRINTED_KEYS: Readonly<Record<string, string>> = {
  misdirected: "ceded",
  skippedChecks: "lifted",
  unenforcedPolicies: "closedUnder",
};

/** A renamed key keeps its place among the others, and so in the output. */
function withPrintedKeys(value: object): object {
  return Object.fromEntries(Object.entries(value).map(([key, field]) => [PRINTED_KEYS[key] ?? key, field]));
}

function withPrintedOrigin(value: { readonly origin: Origin }): object {
  return { ...value, origin: printedOrigin(value.origin) };
}
