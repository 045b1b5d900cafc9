// The names, labels and annotations of the Kubernetes objects that Postern generates for a Gateway, and how to tell from
// such an object which Gateway it belongs to. Changing any rule here replaces users' pods, or their load balancers.
import { createHash } from "node:crypto";
import type { Gateway } from "../../ir/gateway.ts";
import type { KubeObject } from "../../kube/object.ts";
import { keyOf, type NamespacedName } from "../../object/ref.ts";
import { PROXY_LABEL } from "../../object/proxy-label.ts";

/** The label on every generated object and pod. Postern's watches select by it. */
export const MANAGED_BY = { "app.kubernetes.io/managed-by": "postern" };

/** The annotation that holds the Gateway's name in full, which may be too long for a label. */
const GATEWAY_ANNOTATION = "postern.dev/gateway";

/** The labels and annotations that Kubernetes' own controllers write. If Postern set them too, each would keep overwriting the other. */
const KEYS_OF_OTHER_CONTROLLERS =
  /^(deployment\.kubernetes\.io\/|deprecated\.daemonset\.|pod-template-(hash|generation)$|controller-revision-hash$)/;

/** The limit on a Service's name, and on a label's value. */
const MAX_LENGTH = 63;

/** Returns the hash in hexadecimal. */
export function sha256(text: string): string {
  return createHash("sha256").update(text).digest("hex");
}

/** Cuts the text so that it fits `MAX_LENGTH` with a dash and 8 digits of a hash of `identity` after it. */
function withHashSuffix(text: string, identity: string): string {
  const start = text.slice(0, MAX_LENGTH - 9).replace(/[-.]+$/, "");
  return `${start}-${sha256(identity).slice(0, 8)}`;
}

/**
 * Returns the namespace and the name that a Gateway's generated objects share. The name is `<gateway>-<class>` if that is a
 * valid Service name and the class has no dash. Otherwise it ends in a hash, so that Gateway "a" of class "b-c" cannot clash
 * with Gateway "a-b" of class "c".
 */
export function generatedName({ ref, className }: { ref: NamespacedName; className: string }): NamespacedName {
  const { namespace } = ref;
  const joined = `${ref.name}-${className}`;
  const isServiceName = joined.length <= MAX_LENGTH && /^[a-z][-a-z0-9]*$/.test(joined);
  if (isServiceName && !className.includes("-")) return { namespace, name: joined };
  // A Service's name has no dots, and begins with a letter.
  const legal = joined.replaceAll(".", "-").replace(/^(?=\d)/, "gw-");
  return { namespace, name: withHashSuffix(legal, `${ref.name}/${className}`) };
}

/** Returns the label that selects exactly this Gateway's pods. */
export function podSelector(gateway: Gateway): Record<string, string> {
  return { [PROXY_LABEL]: generatedName(gateway).name };
}

/** Returns the metadata for each of a Gateway's objects and pods: its `spec.infrastructure`, overridden by Postern's own. */
export function labelsAndAnnotations(gateway: Gateway): {
  labels: Record<string, string>;
  annotations: Record<string, string>;
} {
  const { name } = gateway.ref;
  return {
    labels: {
      ...withoutOtherControllersKeys(gateway.labels),
      ...MANAGED_BY,
      ...podSelector(gateway),
      "app.kubernetes.io/name": "envoy",
      "gateway.networking.k8s.io/gateway-name": asLabelValue(name),
      "gateway.networking.k8s.io/gateway-class-name": asLabelValue(gateway.className),
    },
    annotations: { ...withoutOtherControllersKeys(gateway.annotations), [GATEWAY_ANNOTATION]: name },
  };
}

function withoutOtherControllersKeys(entries: Readonly<Record<string, string>>): Record<string, string> {
  return Object.fromEntries(Object.entries(entries).filter(([key]) => !KEYS_OF_OTHER_CONTROLLERS.test(key)));
}

function asLabelValue(text: string): string {
  return text.length > MAX_LENGTH ? withHashSuffix(text, text) : text;
}

/** Returns the name of the Gateway that an object says it belongs to. That Gateway is in the object's namespace. */
export function owningGatewayName({ metadata: { ownerReferences, annotations } }: KubeObject): string | undefined {
  // A pod's owner is its workload, so pods have only the annotation.
  const owner = ownerReferences?.find(({ kind, controller }) => kind === "Gateway" && controller);
  return owner?.name ?? annotations?.[GATEWAY_ANNOTATION];
}

/** Returns the key of the Gateway that an object says it belongs to. */
export function owningGatewayKey(object: KubeObject): string | undefined {
  const name = owningGatewayName(object);
  return name && keyOf({ namespace: object.metadata.namespace, name });
}
