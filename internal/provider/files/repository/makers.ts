// Finds what in a repository makes objects that are not written there: a SealedSecret or a Certificate makes a Secret,
// and a Helm chart or an operator makes Services. A reference to such an object is no mistake.
import { basename, dirname } from "node:path";
import { titleOf } from "../../../object/ref.ts";
import { descendants, type Fields, listAt, textAt } from "../admission/schema.ts";
import { toolOf } from "./builds.ts";
import type { Placement } from "./layout.ts";
import type { Maker } from "./maker-of.ts";
import { namespaceOf, type RenderedDocument } from "./render.ts";
import type { ChartFile } from "./tree.ts";
import { hasStandIn } from "./variables.ts";

/** A chart is not taken to make Secrets, since any name would then pass for a password's. */
const CHART_KINDS = ["Service", "Gateway", "ListenerSet", "HTTPRoute", "GRPCRoute"];

/** For each kind that makes Secrets, the paths at which it names them. Its own name is the default. */
const SECRET_NAMES: Readonly<Record<string, readonly string[]>> = {
  Certificate: ["spec.secretName"],
  SealedSecret: ["spec.template.metadata.name"],
  ExternalSecret: ["spec.target.name"],
  ClusterExternalSecret: ["spec.externalSecretSpec.target.name", "spec.externalSecretName"],
  SopsSecret: ["spec.secretTemplates.*.name"],
  SecretProviderClass: ["spec.secretObjects.*.secretName"],
  VaultStaticSecret: ["spec.destination.name"],
  VaultPKISecret: ["spec.destination.name"],
  OnePasswordItem: [],
};

/** Annotations by which reflector and kubernetes-replicator copy a Secret to other namespaces. */
const IS_COPIED = /reflector\.v1\.k8s\.emberstack\.com\/reflection-auto-enabled|mittwald\.de\/replicate-to/;

/** Custom kinds that are often named after an application, and run nothing. Any other may be an operator's. */
const MAKES_NO_SERVICE =
  /(Secret|Store|Policy|Certificate|Issuer|Monitor|Rule|Route|Repository|Project|Kustomization|Set|Dashboard|Endpoint|Filter|Config|Source|Destination)$/;

/** `defaultNamespace` is that of the objects that name none. It is unset if a deployment tool may choose another. */
export function makersIn(rendered: RenderedDocument, defaultNamespace: string | undefined): Maker[] {
  const { document, scope, opaque, entry } = rendered;
  const [kind, name] = [textAt(document, "kind"), textAt(document, "metadata", "name")];
  if (!kind || !name) return [];
  const namespace = namespaceOf(rendered) ?? defaultNamespace;
  const title = titleOf({ kind, namespace, name });
  const named = (made: string, names: readonly string[], isEverywhere = false): Maker[] =>
    names.map((each) => ({ title, kinds: [made], namespace: isEverywhere ? undefined : namespace, name: each }));
  const isCopied = IS_COPIED.test(entry.json ?? "");

  if (opaque || entry.admission.ref) {
    const deployedName = scope.namePrefix + name + scope.nameSuffix;
    const isElsewhere = opaque || isCopied || !namespace || deployedName !== name;
    const hasIssuer = /"cert-manager\.io\/(cluster-)?issuer"/.test(entry.json ?? "");
    const certificates = ["spec.listeners.*.tls.certificateRefs.*.name", "spec.tls.*.secretName"];
    return [
      ...named(kind, isElsewhere ? [name, deployedName] : [], isCopied),
      ...named("Secret", hasIssuer ? certificates.flatMap((path) => textsAt(document, path)) : []),
      ...(hasStandIn(name) ? [{ title, kinds: [kind], namespace }] : []),
    ];
  }
  if (Object.hasOwn(SECRET_NAMES, kind)) {
    const names = SECRET_NAMES[kind]?.map((path) => textsAt(document, path)).find(({ length }) => length > 0);
    return named("Secret", names ?? [name], isCopied || kind === "ClusterExternalSecret");
  }
  const group = textAt(document, "apiVersion")?.split("/")[0] ?? "";
  if (group === "trust.cert-manager.io") return [...named("ConfigMap", [name], true), ...named("Secret", [name], true)];
  if (kind === "HelmRelease" || kind === "HelmChart")
    return chartMakers(title, textAt(document, "spec", "targetNamespace") ?? namespace, name, document["spec"]);
  const mayBeOperators = group.includes(".") && !group.endsWith("k8s.io") && !toolOf(document);
  return mayBeOperators && !MAKES_NO_SERVICE.test(kind)
    ? [{ title, kinds: ["Service"], namespace, release: name }]
    : [];
}

/** Returns what the builds that a file defines generate, or fetch from elsewhere. */
export function makersInBuilds({ file, builds }: Placement): Maker[] {
  return builds.flatMap(({ build: { document, settings, hasRemote }, scope }) => {
    const title = file.name;
    const namespaceFor = (entry: unknown): string | undefined =>
      scope.namespace ?? textAt(entry, "namespace") ?? scope.defaultNamespace;
    const generated = (kind: string, field: string): Maker[] =>
      listAt(settings, field).map((entry) => ({
        title,
        kinds: [kind],
        namespace: namespaceFor(entry),
        name: textAt(entry, "name") ?? "",
      }));
    const name = textAt(document, "metadata", "name") ?? basename(dirname(file.path ?? ""));
    return [
      ...generated("Secret", "secretGenerator"),
      ...generated("ConfigMap", "configMapGenerator"),
      ...listAt(settings, "helmCharts").flatMap((chart) =>
        chartMakers(title, namespaceFor(chart), textAt(chart, "name") ?? "", chart),
      ),
      ...(hasRemote ? chartMakers(title, namespaceFor({}), name, document["spec"]) : []),
    ];
  });
}

/** Returns what a chart in the repository makes. Its namespace is chosen when it is installed. */
export function makersInChart({ chart, text }: ChartFile, title: string): Maker[] {
  const written = text.split(/^---/m).flatMap((part): Maker[] => {
    const kind = /^kind: *(\w+)/m.exec(part)?.[1] ?? "";
    const name = /^metadata:\n(?: .*\n)*? {2}name: *"?([a-z\d.-]+)"? *$/m.exec(part)?.[1];
    const secret = /^ +secretName: *"?([a-z\d.-]+)"? *$/m.exec(part)?.[1] ?? name;
    if (Object.hasOwn(SECRET_NAMES, kind)) return secret ? [{ title, kinds: ["Secret"], name: secret }] : [];
    return name ? [{ title, kinds: [kind], name }] : [];
  });
  return [{ title, kinds: CHART_KINDS, release: basename(chart) }, ...written];
}

/** `settings` may give the release other names. In a known namespace, a chart may also make objects of any name. */
function chartMakers(title: string, namespace: string | undefined, name: string, settings: unknown): Maker[] {
  const otherNames = [...descendants(settings)].flatMap(([path, value]) =>
    ["releaseName", "chart", "nameOverride", "fullnameOverride"].includes(String(path.at(-1))) ? [value] : [],
  );
  const releases = [name, ...otherNames].filter((release) => typeof release === "string");
  const maker = { title, kinds: CHART_KINDS, namespace };
  return [...releases.map((release) => ({ ...maker, release })), ...(namespace ? [maker] : [])];
}

/** Returns the texts at a path such as "spec.tls.*.secretName", where "*" is each item of a list. */
function textsAt(document: Fields, path: string): string[] {
  const steps = path.split(".").filter((step) => step !== "*");
  const values = steps.reduce<unknown[]>((found, step) => found.flatMap((each) => listAt(each, step)), [document]);
  return values.filter((value) => typeof value === "string");
}
