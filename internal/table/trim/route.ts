// Reduces a route of the Gateway API to what the table keeps. A cluster may have tens of thousands, so routes share the
// values that they have in common.
import { interned } from "../../collection/interned.ts";
import type { KubeObject } from "../../kube/object.ts";
import { NGINX_PREFIX } from "../ingress.ts";
import type { Resource } from "../resources.ts";
import { trimToSpec } from "./custom-resources.ts";

/** With these values, an annotation of ingress-nginx switches nothing on. */
const INACTIVE_VALUES = ["", "false", "off", "HTTP"];

/** Keeps the spec, the labels by which TrafficPolicies select routes, and the names of any annotations of ingress-nginx. */
export function trimRoute<Kept extends Resource<unknown>>(object: KubeObject): Kept {
  const spec = object.spec as { readonly parentRefs?: unknown } | undefined;
  const { labels, annotations = {} } = object.metadata;
  const route = trimToSpec<Kept>(
    spec?.parentRefs ? { ...object, spec: { ...spec, parentRefs: interned(spec.parentRefs) } } : object,
  );
  const labelled = labels ? { ...route, labels: interned(labels) } : route;
  const nginxAnnotations = Object.entries(annotations)
    .filter(([name, value]) => name.startsWith(NGINX_PREFIX) && !INACTIVE_VALUES.includes(value))
    .map(([name]) => name.slice(NGINX_PREFIX.length));
  return nginxAnnotations.length > 0 ? { ...labelled, nginxAnnotations: interned(nginxAnnotations) } : labelled;
}
