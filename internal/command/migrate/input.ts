// Gathers what `postern migrate` works on, from files or a cluster, and translates it as Postern would serve it. What the input
// lacks is assumed: a Gateway and a ProxyConfig for the Ingresses, Secrets, and the Services that files leave out.
import type { GatewayClassSpec } from "../../../api/gateway/types.ts";
import { createPipelineToIr } from "../../controller/pipeline.ts";
import { assumedServices } from "../../inspect/migrate/assumed-services.ts";
import { idOf, type KnownObject, withApplied } from "../../inspect/migrate/objects.ts";
import { controllerByNames, controllerInPods } from "../../inspect/migrate/old-controller.ts";
import { setupObjects } from "../../inspect/migrate/setup.ts";
import type { KubeObject } from "../../kube/object.ts";
import { keyOf, type NamespacedName } from "../../object/ref.ts";
import { admit } from "../../provider/files/admission/admit.ts";
import { formatFileProblem } from "../../provider/files/file-problem.ts";
import { readRepository, type Repository, type RepositoryOptions } from "../../provider/files/repository/repository.ts";
import { readFiles } from "../../provider/files/source.ts";
import { CONTROLLER_NAME, type ProxyConfig } from "../../table/resources.ts";
import { readClusterObjects } from "../cluster/objects.ts";
import { repositoryHints } from "../files/coverage.ts";
import { load, type LoadedToIr, type LoadMessages } from "../files/load.ts";

export interface InputOptions extends RepositoryOptions {
  readonly cluster?: boolean;
  readonly context?: string;
  readonly posternNamespace: string;
  /** These three say what to assume if no ProxyConfig serves Ingresses yet. */
  readonly ingressClass: string;
  readonly gateway?: NamespacedName;
  readonly configMap?: NamespacedName;
}

export interface Input extends LoadMessages {
  /** All objects, with those that are assumed. */
  readonly objects: readonly KnownObject[];
  /** The assumed objects with which Postern would serve the Ingresses, as they are printed. */
  readonly setup: readonly KnownObject[];
}

/** The class that the chart installs, and that files imply. */
const GATEWAY_CLASS: KnownObject = {
  kind: "GatewayClass",
  metadata: { name: "postern" },
  spec: { controllerName: CONTROLLER_NAME },
};

export async function readInput(paths: readonly string[], options: InputOptions): Promise<Input> {
  const cluster = options.cluster ? await readClusterObjects(options.context) : { objects: [], pods: [], hints: [] };
  const inFiles: KnownObject[] = [];
  const sink = {
    put: (kind: KnownObject["kind"], object: KubeObject) => void inFiles.push({ ...object, kind }),
    remove() {},
  };
  const repository = paths.length > 0 || options.kustomize ? await readRepository(paths, options) : undefined;
  if (repository) requireValues(repository);
  const report = repository && (await readFiles({ paths, parsed: repository.whole.files, classes: [] }, sink));
  const written = inFiles.filter(({ kind, metadata }) => report?.locate(kind, keyOf(metadata)));
  const given = options.cluster ? withApplied(cluster.objects, written) : inFiles;

  const ownClass = given.find(
    ({ kind, spec }) => kind === "GatewayClass" && (spec as GatewayClassSpec).controllerName === CONTROLLER_NAME,
  );
  const hints = [...cluster.hints, ...(repository ? repositoryHints(repository, []) : [])];
  const setup = given.some((object) => servesIngresses(object, options.posternNamespace))
    ? []
    : assumeSetup(given, cluster.pods, (ownClass ?? GATEWAY_CLASS).metadata.name, options, hints);
  const services = options.cluster ? [] : assumedServices(given);
  const assumed = [...(ownClass ? [] : [GATEWAY_CLASS]), ...admitted(setup).objects, ...services];
  const errors = [...(report?.problems.map(formatFileProblem) ?? []), ...admitted(setup).errors];
  return { objects: [...given, ...assumed], setup, errors, hints };
}

/** The output is made from Ingresses and Gateways, so a stand-in for a variable would be printed as if it were real. */
function requireValues({ documents }: Repository): void {
  const printed = documents.filter(({ document }) => document["kind"] === "Ingress" || document["kind"] === "Gateway");
  const names = new Set(printed.flatMap(({ variables }) => variables.flatMap(({ unknown }) => unknown)));
  if (names.size > 0)
    throw new Error(
      `No value is known for ${[...names].join(", ")}. Give each with --var NAME=VALUE, or use --cluster.`,
    );
}

function servesIngresses({ kind, metadata, spec }: KnownObject, operatorNamespace: string): boolean {
  return kind === "ProxyConfig" && metadata.namespace === operatorNamespace && !!(spec as ProxyConfig["spec"]).ingress;
}

function assumeSetup(
  objects: readonly KnownObject[],
  pods: readonly KubeObject[],
  gatewayClassName: string,
  { ingressClass, gateway, configMap, posternNamespace, cluster }: InputOptions,
  hints: string[],
): KnownObject[] {
  const found = controllerInPods(pods, ingressClass, objects) ?? controllerByNames(ingressClass, objects);
  const configMapRef = configMap ?? found.ingress.configMapRef;
  if (configMap && !objects.some((object) => idOf(object) === `ConfigMap ${keyOf(configMap)}`))
    throw new Error(`--config-map names ConfigMap ${keyOf(configMap)}, which is not in the input. Add it.`);
  hints.push(
    configMapRef
      ? `the settings of ingress-nginx are taken from ConfigMap ${keyOf(configMapRef)}.`
      : "ingress-nginx is taken to have its default settings, and to allow snippets. Its ConfigMap may guard every path, so add that, and name it with --config-map.",
  );
  const controller = { ...found, ingress: { ...found.ingress, configMapRef } };
  const setup = setupObjects(controller, objects, {
    gateway,
    isFromCluster: !!cluster,
    operatorNamespace: posternNamespace,
    gatewayClassName,
  });
  const newGateway = setup.find(({ kind }) => kind === "Gateway")?.metadata;
  if (newGateway && !found.defaultCertificate)
    hints.push(
      `Gateway ${keyOf(newGateway)} is new, and serves no HTTPS until its namespace has the TLS Secret default-certificate.`,
    );
  return setup;
}

/** Returns the objects as an API server would store them, and why it would refuse any. */
export function admitted(manifests: readonly KnownObject[]): { objects: KnownObject[]; errors: string[] } {
  const results = manifests.map((each) => ({
    id: idOf(each),
    ...admit(JSON.parse(JSON.stringify(each)) as Record<string, unknown>),
  }));
  return {
    objects: results.flatMap(({ object }) => (object as KnownObject | undefined) ?? []),
    errors: results.flatMap(({ id, problems }) =>
      problems.map(({ field, message }) => `${id} would be refused: ${field.join(".")} ${message}`),
    ),
  };
}

/** `earlier` lends its Secrets, so that both sides of the proof have the same made-up ones, and each is parsed once. */
export function translateObjects(
  objects: readonly KnownObject[],
  options: InputOptions,
  earlier?: LoadedToIr,
): Promise<LoadedToIr> {
  return load(
    createPipelineToIr,
    { acceptClasses: "oldest", operatorNamespace: options.posternNamespace, assumeSecrets: true },
    ({ provider }) => {
      for (const [key, secret] of earlier?.table.secrets.entries() ?? []) provider.inputs.Secret.set(key, secret);
      for (const object of objects) if (!earlier || object.kind !== "Secret") provider.put(object.kind, object);
      return { problems: [], hints: [], locate: () => undefined };
    },
  );
}
