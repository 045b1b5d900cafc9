// Derives the status of an Ingress. The commands read its conditions, its problems become Events, and its addresses are
// published if the operator asks. The problems of the objects that were made from it are reported as its own.
import { mapKeys, uniqBy } from "es-toolkit";
import type { Collection } from "../../collection/collection.ts";
import { derive, type Read } from "../../collection/derive.ts";
import type { Index } from "../../collection/index.ts";
import { Field } from "../../object/field.ts";
import { combine, partsOf, Problem } from "../../object/problem.ts";
import { keyOf, type RouteKindName } from "../../object/ref.ts";
import { NGINX_PREFIX } from "../../table/ingress.ts";
import type { CertificateOffer } from "../../table/resources.ts";
import { isCertifiedFor } from "../host/hostnames.ts";
import { DIFFERS } from "../ingress/findings.ts";
import { annotationsBehind } from "../ingress/policy/schema-check.ts";
import type { IngressStage, ServedIngress } from "../ingress/stage.ts";
import { LOCKED, overriddenByLock } from "../policy/traffic/locks.ts";
import type { Route } from "../route/routes.ts";
import { HOSTNAMES_REFUSED } from "../ownership/routes.ts";
import type { CheckedSecret } from "../tls/secrets.ts";
import { type Condition, condition, problemIn } from "./conditions.ts";
import type { GatewayStatus } from "./gateway-status.ts";
import type { ListenerSetStatus } from "./listener-set-status.ts";
import type { RouteStatus } from "./route-status.ts";
import type { TrafficPolicyStatus } from "./traffic-policy-status.ts";

/** The statuses of the kinds that an Ingress is translated to, and of its Gateways. */
interface Statuses extends Readonly<Record<RouteKindName, Collection<RouteStatus>>> {
  readonly Gateway: Collection<GatewayStatus>;
  readonly ListenerSet: Collection<ListenerSetStatus>;
  readonly TrafficPolicy: Collection<TrafficPolicyStatus>;
}

/** The status of a route that was made from an Ingress. Only the route with the Ingress's name has these fields. */
export interface IngressStatus extends RouteStatus {
  readonly problems?: readonly Problem[];
  /** Set if the operator has asked for it to be written. */
  readonly loadBalancer?: { readonly ingress: readonly ({ readonly ip: string } | { readonly hostname: string })[] };
}

/** Completes the status of each Ingress's first route. */
export function ingressStatuses(
  { served, controllers, table }: IngressStage,
  secrets: Collection<CheckedSecret>,
  refusedCertificates: Index<CertificateOffer>,
  routes: Collection<Route<unknown>>,
  statuses: Statuses,
): Collection<IngressStatus> {
  // Only the addresses are read, so that a new count of attached routes recomputes no Ingress.
  const addresses = derive("gatewayAddresses", statuses.Gateway, (status) => status.addresses);

  return derive("ingressStatus", statuses.Ingress, (status, read, key): IngressStatus => {
    const ingress = read.get(served, key);
    if (!ingress) return status;
    const ownProblems = ingress.problems.filter(({ reason }) => reason !== DIFFERS);
    const annotations = mapKeys(read.get(table.ingresses, key)?.annotations ?? {}, (_, name) =>
      name.replace(NGINX_PREFIX, ""),
    );
    const ofObjects = problemsOfObjects(read, ingress, statuses, annotations);
    const problems = uniqBy(
      [
        ...ownProblems,
        ...ofObjects,
        ...(annotations["ssl-redirect"] === "false" ? lockedRedirect(ingress, read.get(routes, key)) : []),
        ...certificateProblems(read, ingress, secrets),
        ...certificatesOverBudget(ingress, read.lookup(refusedCertificates, key)),
      ],
      ({ message }) => message,
    );

    const error = combine(problems.filter(({ severity }) => severity === "error"));
    const added = error ? [condition(ingress.metadata, "PartiallyInvalid", "True", error)] : [];
    const parents = status.parents.map((parent) => ({
      ...parent,
      conditions: uniqBy([...added, ...parent.conditions], ({ type }) => type),
    }));

    const controller = read.get(controllers, ingress.className);
    const published = controller?.spec.publishStatus
      ? controller.gateways.flatMap((gateway) => read.get(addresses, keyOf(gateway)) ?? [])
      : [];
    const loadBalancer = published.map(({ type, value }) =>
      type === "Hostname" ? { hostname: value } : { ip: value },
    );
    return { parents, problems, ...(loadBalancer.length > 0 && { loadBalancer: { ingress: loadBalancer } }) };
  });
}

/** Reports a lock that overrides `ssl-redirect: "false"`. That annotation becomes no setting, so no policy reports it. */
function lockedRedirect({ source }: ServedIngress, route: Route<unknown> | undefined): Problem[] {
  const field = Field.of(source, "metadata", "annotations", `${NGINX_PREFIX}ssl-redirect`);
  return (route?.listeners ?? [])
    .flatMap(({ policy }) => policy?.locks ?? [])
    .filter(({ setting, value }) => setting === "httpsRedirect" && value)
    .map((lock) => overriddenByLock(field, lock));
}

function reportsFault({ type, status, reason }: Condition): boolean {
  return (
    type === "PartiallyInvalid" ||
    reason === LOCKED ||
    type === HOSTNAMES_REFUSED ||
    ((type === "Accepted" || type === "ResolvedRefs") && status === "False" && reason !== "Pending")
  );
}

/** Restates the problems of the generated objects as the Ingress's, each at the annotation that caused it if known. */
function problemsOfObjects(
  read: Read,
  { source, objects }: ServedIngress,
  statuses: Statuses,
  annotations: Readonly<Record<string, string>>,
): Problem[] {
  return objects.flatMap(({ kind, metadata }) => {
    const key = keyOf(metadata);
    let entries: readonly { readonly conditions: readonly Condition[] }[] | undefined;
    if (kind === "TrafficPolicy") entries = read.get(statuses.TrafficPolicy, key)?.ancestors;
    else if (kind === "ListenerSet") entries = read.get(statuses.ListenerSet, key)?.listeners;
    else entries = read.get(statuses[kind === "HTTPRoute" ? "Ingress" : kind], key)?.parents;

    const faults = (entries ?? []).flatMap(({ conditions }) =>
      conditions.filter(reportsFault).flatMap((each) => partsOf(problemIn(source, each))),
    );
    // A route repeats that its policy is invalid, and a policy has a bad reference in two of its conditions.
    const isRepeated = ({ object, message }: Problem, index: number): boolean =>
      kind === "TrafficPolicy"
        ? faults.slice(0, index).some((earlier) => earlier.message.startsWith(message))
        : object.kind === "TrafficPolicy" && objects.some((own) => keyOf(own.metadata) === keyOf(object));
    return faults
      .filter((fault, index) => !isRepeated(fault, index))
      .flatMap((fault) => {
        const { reason, message, severity } = fault;
        const names = kind === "TrafficPolicy" ? annotationsAtFault(fault, annotations) : [];
        // A lock may override one of the controller's defaults, which is nothing that the Ingress's owner can correct.
        const hasSnippet = Object.keys(annotations).some((name) => name.endsWith("-snippet"));
        if (reason === LOCKED && kind === "TrafficPolicy" && names.length === 0 && !hasSnippet) return [];
        if (names.length === 0) return new Problem(Field.of(source, "spec"), reason, message, severity);
        const at = Field.of(source, "metadata", "annotations", NGINX_PREFIX + names[0]);
        return new Problem(
          at,
          reason,
          `What ${names.join(" and ")} ${names.length > 1 ? "ask" : "asks"} for cannot be done: ${message}`,
          severity,
        );
      });
  });
}

/** Returns the annotations that a generated policy's problem comes from: those behind its field, or those that name its Secret. */
function annotationsAtFault({ object, field }: Problem, annotations: Readonly<Record<string, string>>): string[] {
  const names = Object.keys(annotations);
  if (object.kind !== "Secret") return annotationsBehind(String(field[1]), names);
  return names.filter(
    (name) => name.endsWith("-secret") && [object.name, keyOf(object)].includes(annotations[name] ?? ""),
  );
}

/** Warns of each hostname in `spec.tls` whose Secret is missing, unusable or for other names. */
function certificateProblems(
  read: Read,
  { source, certificates }: ServedIngress,
  secrets: Collection<CheckedSecret>,
): Problem[] {
  return certificates.flatMap(({ hostname, secretName, isListed }) => {
    const key = keyOf({ namespace: source.namespace, name: secretName });
    const secret = isListed ? read.get(secrets, key) : undefined;
    if (!isListed || (secret && !(secret instanceof Problem) && isCertifiedFor(secret.names, hostname))) return [];
    let fault = `Secret ${key} does not exist. Create it, or correct the name.`;
    if (secret)
      fault =
        secret instanceof Problem
          ? secret.message
          : `The certificate in Secret ${key} is for other names. Correct either.`;
    return new Problem(
      Field.of(source, "spec", "tls"),
      "InvalidCertificateRef",
      `${hostname} gets the listener's certificate. ${fault}`,
      "warning",
    );
  });
}

function certificatesOverBudget({ source }: ServedIngress, refused: readonly CertificateOffer[]): Problem[] {
  return refused.map(({ hostname, gateway }) => {
    const message = `${hostname} gets the listener's certificate, since its own would take namespace ${source.namespace} past its budget on Gateway ${gateway}. Use fewer or smaller certificates, or ask the operator to raise budget.memoryMiB and budget.routes in the ProxyConfig.`;
    return new Problem(Field.of(source, "spec", "tls"), "TooManyCertificates", message);
  });
}
