// What `postern migrate` says beside its manifests: what it could not convert, and what the user must do that no manifest can.
import { uniq } from "es-toolkit";
import { groupBy } from "../../collection/group-by.ts";
import { keyOf, type NamespacedName } from "../../object/ref.ts";
import { NGINX_PREFIX } from "../../table/ingress.ts";
import { compareText, type TrafficPolicy } from "../../table/resources.ts";
import type { IngressStage } from "../../translator/ingress/stage.ts";
import { valuesIn } from "../snapshot.ts";
import type { ManifestGroup } from "./convert.ts";
import type { Report } from "./report.ts";

type Filter = (ingress: NamespacedName) => boolean;

const MAX_NAMED = 5;

/** Names the first few, and counts the rest. */
function listed(names: readonly string[]): string {
  const more = names.length - MAX_NAMED;
  return names.toSorted(compareText).slice(0, MAX_NAMED).join(", ") + (more > 0 ? ` and ${more} more` : "");
}

/** Returns a sentence if there are any names, which it ends with. */
function about(names: readonly string[], opening: string): string[] {
  return names.length > 0 ? [`${opening}: ${listed(names)}.`] : [];
}

export function unservedHints({ table, served }: IngressStage, only: Filter = () => true): string[] {
  const others = valuesIn(table.ingresses).filter(({ metadata }) => only(metadata) && !served.get(keyOf(metadata)));
  const names = others.map(({ metadata, className = "no class" }) => `${keyOf(metadata)} (${className})`);
  return about(names, "these Ingresses are of another class, and are left out. --ingress-class picks the class");
}

/** A route needs the number of a port, and an Ingress may give only its name. */
export function missingServiceErrors({ served }: IngressStage, only: Filter = () => true): string[] {
  return valuesIn(served)
    .filter(({ source, metadata }) => source.kind !== "Ingress" || only(metadata))
    .flatMap(({ source, missingServices }) =>
      missingServices.map(
        (service) =>
          `${source.kind} ${keyOf(source)} needs the number of a port of Service ${keyOf(service)}, which is not in the input. Add the Service.`,
      ),
    );
}

/** Returns a function that lists the other Ingresses which have one of an Ingress's hosts. */
function hostNeighbours({ ingresses }: IngressStage["table"]): (key: string) => string[] {
  const rules = [...ingresses.entries()].flatMap(([key, ingress]) => ingress.rules.map(({ host }) => ({ key, host })));
  const byHost = groupBy(rules, ({ host }) => host);
  return (key) =>
    (ingresses.get(key)?.rules ?? [])
      .flatMap(({ host }) => byHost.get(host) ?? [])
      .map((rule) => rule.key)
      .filter((other) => other !== key);
}

/** Names the likely cause of a proof that fails when only some Ingresses are converted. */
export function sharedHostHints({ table }: IngressStage, converted: readonly NamespacedName[]): string[] {
  const keys = new Set(converted.map(keyOf));
  const others = uniq([...keys].flatMap(hostNeighbours(table))).filter((key) => !keys.has(key));
  return about(
    others,
    "other Ingresses share these hosts, with their redirects, patterns and canaries. Convert them first, or add them to --only",
  );
}

/** Returns the comments for the file of an Ingress that is not served the same. */
export function commentsOn({ verdict, remarks }: Report["ingresses"][number]): string[] {
  const warning =
    "A closed path has lost its other settings here, access rules too. Correct the Ingress and convert it again.";
  return [...remarks.map(({ message }) => message), ...(verdict === "notServed" ? [warning] : [])];
}

/** These hold for every path of a host, whichever Ingress has it. */
const HOST_WIDE = ["auth-tls-secret", "server-snippet"];

export function conversionHints(
  { ingresses }: Report,
  groups: readonly ManifestGroup[],
  { table }: IngressStage,
): string[] {
  const neighboursOf = hostNeighbours(table);
  const withVerdict = (wanted: string): string[] => ingresses.filter(({ verdict }) => verdict === wanted).map(keyOf);
  const withAnnotation = (names: readonly string[]): string[] =>
    ingresses.map(keyOf).filter((key) => names.some((name) => table.ingresses.get(key)?.annotations[name]));
  const withPolicy = (test: (spec: TrafficPolicy["spec"]) => unknown): string[] =>
    groups.flatMap(({ objects }) =>
      objects
        .filter(({ kind, spec }) => kind === "TrafficPolicy" && test(spec as TrafficPolicy["spec"]))
        .map(({ metadata }) => keyOf(metadata)),
    );
  return [
    ...about(
      withVerdict("notServed"),
      "some paths of these Ingresses are not served, and neither are they by their routes. --report says why",
    ),
    ...about(
      withVerdict("different"),
      "these Ingresses are served with a difference, and so are their routes. --report says which",
    ),
    ...about(
      withAnnotation(HOST_WIDE.map((name) => NGINX_PREFIX + name)).filter((key) => neighboursOf(key).length > 0),
      "these Ingresses may guard other Ingresses of their hosts, so delete them after those",
    ),
    ...about(
      withAnnotation(["external-dns.alpha.kubernetes.io/target"]),
      "external-dns reads the annotation target from the Gateway and not from routes, so move it there from",
    ),
    ...about(
      withPolicy(({ backendTLS, forwardAuth }) => (backendTLS && !backendTLS.caRef) || forwardAuth?.unverifiedTLS),
      "in a cluster, these TrafficPolicies need Postern's --allow-unverified-tls",
    ),
    ...about(
      withPolicy(({ forwardAuth }) => forwardAuth?.url && !forwardAuth.backendRef),
      "in a cluster, these TrafficPolicies need their hosts in externalHosts.backends, or Postern's --allow-external-backends",
    ),
  ];
}
