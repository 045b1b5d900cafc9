// Works out how ingress-nginx is run, for a cluster or files in which no ProxyConfig says so yet. The answer comes from the
// command line of its pods, or else from the names that its chart gives.
import type { V1Pod } from "@kubernetes/client-node";
import type { KubeObject } from "../../kube/object.ts";
import type { NamespacedName } from "../../object/ref.ts";
import { trimService } from "../../table/trim/built-in.ts";
import type { IngressSpec } from "../../translator/ingress/controller.ts";
import { type KnownObject, nameOf } from "./objects.ts";

/** The label that the chart of ingress-nginx, and its plain manifests, give to the controller's pods. */
export const CONTROLLER_PODS = "app.kubernetes.io/name=ingress-nginx";

export interface OldController {
  readonly ingress: IngressSpec;
  /** The Secret of --default-ssl-certificate. */
  readonly defaultCertificate?: NamespacedName;
}

/** Reads the flags of the first of the pods that serves the class. */
export function controllerInPods(
  pods: readonly KubeObject[],
  className: string,
  objects: readonly KnownObject[],
): OldController | undefined {
  const candidates = pods.flatMap((pod) =>
    ((pod.spec as V1Pod["spec"])?.containers ?? [])
      .map(({ command = [], args = [] }) => [...command, ...args])
      .filter((words) => words.some((word) => word.endsWith("nginx-ingress-controller")))
      .map((words) => flagsIn(words, pod.metadata.namespace ?? "")),
  );
  const flags = candidates.find((each) => (each.get("ingress-class") ?? "nginx") === className);
  if (!flags) return undefined;

  // ingress-nginx runs without a ConfigMap that is named and missing. Postern would close every path.
  const existing = (kind: string, flag: string): KnownObject | undefined =>
    objects.find((object) => object.kind === kind && isNamed(object, flags.get(flag)));
  const configMapRef = (flag: string): NamespacedName | undefined => {
    const object = existing("ConfigMap", flag);
    return object && nameOf(object);
  };
  const backend = existing("Service", "default-backend-service");
  const port = backend && trimService(backend)?.ports[0]?.port;
  const [name, namespace] = flags.get("default-ssl-certificate")?.split("/").reverse() ?? [];
  return {
    ingress: {
      className,
      configMapRef: configMapRef("configmap"),
      tcpServicesRef: configMapRef("tcp-services-configmap"),
      udpServicesRef: configMapRef("udp-services-configmap"),
      defaultBackendRef: backend && port ? { ...nameOf(backend), port } : undefined,
      watchWithoutClass: flags.get("watch-ingress-without-class") === "true" || undefined,
      sslPassthrough: flags.get("enable-ssl-passthrough") === "true",
    },
    defaultCertificate: name && namespace ? { namespace, name } : undefined,
  };
}

function isNamed({ metadata }: KubeObject, key: string | undefined): boolean {
  return key === `${metadata.namespace}/${metadata.name}`;
}

/** Reads `--name=value`, `--name value` and `--name`, which means true. */
function flagsIn(words: readonly string[], podNamespace: string): Map<string, string> {
  const flags = new Map<string, string>();
  for (const [index, word] of words.entries()) {
    const [, name, value] = /^--([\w-]+)(?:=(.*))?$/.exec(word) ?? [];
    const next = words[index + 1]?.startsWith("-") ? undefined : words[index + 1];
    if (name) flags.set(name, (value ?? next ?? "true").replaceAll("$(POD_NAMESPACE)", podNamespace));
  }
  return flags;
}

/** For want of its pods, takes the controller to have the chart's names, and to serve Ingresses that name no class. */
export function controllerByNames(className: string, objects: readonly KnownObject[]): OldController {
  function configMapRef(name: RegExp): NamespacedName | undefined {
    const [only, ...others] = objects.filter(({ kind, metadata }) => kind === "ConfigMap" && name.test(metadata.name));
    return only && others.length === 0 ? nameOf(only) : undefined;
  }
  return {
    ingress: {
      className,
      configMapRef: configMapRef(/ingress-nginx-controller$|^nginx-configuration$/),
      tcpServicesRef: configMapRef(/ingress-nginx-tcp$|^tcp-services$/),
      udpServicesRef: configMapRef(/ingress-nginx-udp$|^udp-services$/),
      watchWithoutClass: true,
    },
  };
}
