// Manifests for the tests of commands that read Ingresses from files, and a way to load them in this process.
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { mapKeys } from "es-toolkit";
import { stringify } from "yaml";
import { loadFiles, type LoadOptions } from "../../internal/command/files/load.ts";
import { NGINX_PREFIX } from "../../internal/table/ingress.ts";
import * as m from "./manifests.ts";

export const FLAGS = { acceptClasses: "oldest", posternNamespace: "postern-system", assumeSecrets: true } as const;

export const configMap = (key: string, data: object) => m.manifest("v1", "ConfigMap", key, { data });

/** The Gateway default/main, which serves the class nginx with these settings, and the Services a and b. */
export function controller(settings: object = {}, proxyConfig: object = {}): m.Manifest[] {
  const open = { allowedRoutes: { namespaces: { from: "All" } } };
  return [
    m.gateway("main", [m.http(80, open), m.https(443, ["default-tls"], open)], {
      allowedListeners: { namespaces: { from: "All" } },
    }),
    m.proxyConfig("postern-system/ingress", {
      gateways: [{ namespace: "default", name: "main" }],
      ingress: { className: "nginx", configMapRef: { namespace: "nginx", name: "settings" } },
      ...proxyConfig,
    }),
    configMap("nginx/settings", settings),
    ...["a", "b"].flatMap((name) => m.backedService(name, { address: "10.0.0.1", port: 8080 })),
  ];
}

interface Shape {
  readonly host?: string;
  readonly paths?: readonly string[];
  readonly service?: string;
  /** The name of the Secret for its host. */
  readonly tls?: string;
}

/** The names of ingress-nginx's annotations are given without their prefix. */
export function ingress(key: string, annotations: Record<string, string> = {}, shape: Shape = {}): m.Manifest {
  const { host = "web.test", paths = ["/"], service = "a", tls } = shape;
  const backend = { service: { name: service, port: { number: 80 } } };
  const spec = {
    ingressClassName: "nginx",
    ...(tls && { tls: [{ hosts: [host], secretName: tls }] }),
    rules: [{ host, http: { paths: paths.map((path) => ({ path, pathType: "ImplementationSpecific", backend })) } }],
  };
  const prefixed = mapKeys(annotations, (_, name) => (name.includes("/") ? name : NGINX_PREFIX + name));
  return m.manifest("networking.k8s.io/v1", "Ingress", key, { spec }, { annotations: prefixed });
}

/** Translates the manifests as one file. `lines` has that file's text. */
export async function loaded(manifests: readonly m.Manifest[], options: Partial<LoadOptions> = {}) {
  const folder = mkdtempSync(join(tmpdir(), "postern-ingresses-"));
  const text = manifests.map((each) => stringify(each, { aliasDuplicateObjects: false })).join("---\n");
  try {
    writeFileSync(join(folder, "all.yaml"), text);
    return { ...(await loadFiles([folder], { ...FLAGS, ...options })), lines: text.split("\n") };
  } finally {
    rmSync(folder, { recursive: true });
  }
}
