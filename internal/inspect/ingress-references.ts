// Lists the Secrets and ConfigMaps that an Ingress's annotations name, whether or not they exist or may be used.
import type { NamespacedName } from "../object/ref.ts";
import { type Ingress, NGINX_PREFIX } from "../table/ingress.ts";
import type { AnnotationName } from "../translator/ingress/annotations/table.ts";

const NAMING_ANNOTATIONS: Record<"Secret" | "ConfigMap", readonly AnnotationName[]> = {
  Secret: ["auth-secret", "auth-tls-secret", "proxy-ssl-secret"],
  ConfigMap: ["custom-headers", "auth-proxy-set-headers"],
};

export function objectsNamedBy({ metadata, annotations }: Ingress, kind: "Secret" | "ConfigMap"): NamespacedName[] {
  return NAMING_ANNOTATIONS[kind].flatMap((annotation) => {
    // The value is NAME or NAMESPACE/NAME.
    const [name, namespace = metadata.namespace] = (annotations[NGINX_PREFIX + annotation] ?? "")
      .trim()
      .split("/")
      .reverse();
    return name ? { namespace, name } : [];
  });
}
