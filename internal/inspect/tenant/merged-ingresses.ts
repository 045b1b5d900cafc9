// Finds a tenant's Ingresses that another namespace's have added to. As in ingress-nginx, any Ingress on a host can be the
// canary of its paths, give it aliases, or make it ask for client certificates. What Postern makes of the tenant's Ingress
// then holds the other's names, so the tenant is told that, and is not shown its rules.
import { keyOf } from "../../object/ref.ts";
import { type Ingress, NGINX_PREFIX } from "../../table/ingress.ts";
import type { ObjectMeta } from "../../table/resources.ts";
import type { Table } from "../../table/table.ts";
import { wwwTwinOf } from "../../translator/ingress/servers.ts";
import { valuesIn } from "../snapshot.ts";

export const MERGED_INGRESS =
  "An Ingress of another namespace gives its host a canary, an alias or client certificates, so its rules and problems are not shown. " +
  "Ask the cluster's operator, or use another host.";

/** Returns the hostnames that some Ingresses name, in their rules or by an annotation. */
export function writtenHostnames(ingresses: readonly Ingress[]): string[] {
  return ingresses.flatMap(({ rules, annotations }) => [
    ...rules.flatMap(({ host }) => [host, wwwTwinOf(host) ?? host]),
    ...(annotations[`${NGINX_PREFIX}server-alias`]?.toLowerCase().split(/[\s,]+/) ?? []),
  ]);
}

/** Returns the keys of those among `own`, which are all the Ingresses of one namespace. */
export function mergedIngresses(table: Table, own: readonly Ingress[]): string[] {
  const namespace = own[0]?.metadata.namespace;
  if (!namespace) return [];
  const written = new Set(writtenHostnames(own));
  const isOwn = ({ metadata }: { readonly metadata: ObjectMeta }): boolean =>
    metadata.namespace === namespace && metadata.source?.kind === "Ingress";
  /** Returns the other namespaces that have an Ingress with an annotation. */
  const othersWith = (annotation: string): ReadonlySet<string | undefined> =>
    new Set(
      valuesIn(table.ingresses)
        .filter(
          ({ metadata, annotations }) => metadata.namespace !== namespace && annotations[NGINX_PREFIX + annotation],
        )
        .map(({ metadata }) => metadata.namespace),
    );

  const withCanaries = othersWith("canary");
  const routes = valuesIn(table.ingressRoutes)
    .filter(isOwn)
    .filter(
      ({ spec: { hostnames = [], rules = [] } }) =>
        hostnames.some((hostname) => !written.has(hostname)) ||
        rules.some(({ backendRefs = [] }) => backendRefs.some((ref) => withCanaries.has(ref.namespace))),
    );
  const ownCas = new Set(own.map(({ annotations }) => annotations[`${NGINX_PREFIX}auth-tls-secret`]));
  const policies = valuesIn(table.trafficPolicies)
    .filter(isOwn)
    .filter(({ spec }) => {
      const ca = spec.clientCertificate && { namespace, ...spec.clientCertificate.caRef };
      return ca && ca.namespace !== namespace && !ownCas.has(keyOf(ca));
    });
  return [...routes, ...policies].map(({ metadata }) => keyOf(metadata.source ?? metadata));
}
