// The kinds of object that `postern wait` can wait for, and the two places where one is named in text: the command's
// arguments, which take kubectl's spellings, and the query that the command sends to a replica.
import type { KubeObject } from "../../kube/object.ts";
import { isRoute, type ObjectRef, ROUTE_KIND_NAMES } from "../../object/ref.ts";
import { ANCESTOR_KIND_NAMES, KINDS } from "../../table/kinds.ts";
import { BadQuestion } from "../explain/request.ts";
import { parseReceivedKey } from "../received-key.ts";

/** The kinds that proxies serve. */
export const TARGET_KINDS = [
  "Gateway",
  "ListenerSet",
  ...ROUTE_KIND_NAMES,
  "TrafficPolicy",
  ...ANCESTOR_KIND_NAMES,
] as const;

export type TargetKind = (typeof TARGET_KINDS)[number];

/** An object to wait for. */
export interface Target extends ObjectRef {
  readonly kind: TargetKind;
}

/** Tells one state of an object from its earlier ones. */
export interface Version {
  readonly uid: string;
  readonly generation: number;
  /** Set for a route or an Ingress, since an edit of its labels or annotations does not raise its generation. */
  readonly resourceVersion?: string;
}

/** Returns the version of an object as the API server has it, or undefined if there is no object. */
export function versionOf(target: Target, object: KubeObject | undefined): Version | undefined {
  const { uid, generation = 1, resourceVersion } = object?.metadata ?? {};
  return uid ? { uid, generation, ...(isRoute(target) && { resourceVersion }) } : undefined;
}

const SHORT_NAMES: Partial<Record<TargetKind, string>> = {
  Gateway: "gtw",
  Ingress: "ing",
  ListenerSet: "lset",
  BackendTLSPolicy: "btlspolicy",
  XBackendTrafficPolicy: "xbtrafficpolicy",
};

/** Finds a kind by any name that kubectl takes for it, such as "httproute", "gtw" or "gateways.gateway.networking.k8s.io". */
function kindSpelled(spelling: string): TargetKind | undefined {
  return TARGET_KINDS.find((kind) => {
    const { plural, group, versions } = KINDS[kind];
    const suffixes = ["", `.${group}`, ...versions.map((version) => `.${version}.${group}`)];
    return [kind.toLowerCase(), plural, SHORT_NAMES[kind] ?? plural].some((name) =>
      suffixes.some((suffix) => name + suffix === spelling.toLowerCase()),
    );
  });
}

/** Parses an argument of the command, which is KIND/NAME. */
export function parseTarget(text: string): { kind: TargetKind; name: string } {
  const [, spelling, name] = /^([^/]+)\/([^/\s]+)$/.exec(text) ?? [];
  if (!spelling || !name)
    throw new Error(`"${text}" is not KIND/NAME, as in httproute/web. Give the namespace with -n.`);
  const kind = kindSpelled(spelling);
  if (!kind) throw new Error(`cannot wait for a "${spelling}". Choose from ${TARGET_KINDS.join(", ").toLowerCase()}.`);
  return { kind, name };
}

/** Parses an object's title, such as "HTTPRoute default/web", where it arrives in a query to the admin API. */
export function parseReceivedTitle(title: string): Target {
  const [spelling = "", key = ""] = title.split(" ");
  const kind = kindSpelled(spelling);
  if (!kind) throw new BadQuestion(`"${title}" is not KIND NAMESPACE/NAME, of a kind that proxies serve`);
  return { kind, ...parseReceivedKey(key) };
}
