// Converts Ingresses to manifests. The routes and policies are those that Postern serves them as (translator/ingress), with
// names that Kubernetes allows. This adds what an Ingress gets without asking: its certificates, grants, and the defaults.
import { isDeepStrictEqual } from "node:util";
import { omit, pickBy } from "es-toolkit";
import { keyOf, type NamespacedName, titleOf } from "../../object/ref.ts";
import type { KindName } from "../../table/kinds.ts";
import { compareText } from "../../table/resources.ts";
import type { IngressController } from "../../translator/ingress/controller.ts";
import type { Conversion } from "../../translator/ingress/conversion.ts";
import { type ConvertedObject, hasAccessRules, objectsOf } from "../../translator/ingress/objects.ts";
import type { IngressStage } from "../../translator/ingress/stage.ts";
import { valuesIn } from "../snapshot.ts";
import { CertificateListeners, type ShownSecret } from "./certificates.ts";
import { allowingListenerSets, clientsConfig, placeDefaults } from "./gateway-objects.ts";
import { grantsFor } from "./grants.ts";
import { Names } from "./names.ts";
import { type KnownObject, manifest, SOURCE_ANNOTATION } from "./objects.ts";
import { SharedHosts } from "./shared-hosts.ts";
import { tidy } from "./tidy.ts";

/** The objects that take the place of one Ingress, in the order in which to apply them. */
export interface ManifestGroup {
  /** Left out for the objects that all Ingresses share, which are the operator's. */
  readonly ingress?: NamespacedName;
  readonly objects: readonly KnownObject[];
  /** Sentences for the head of its file. */
  readonly comments?: readonly string[];
}

export interface ConvertInputs {
  readonly stage: IngressStage;
  readonly shownSecret: ShownSecret;
  /** All that exists, and what is assumed to. */
  readonly objects: readonly KnownObject[];
  /** Set if only some Ingresses are converted. The controller's own routes and settings are then left as they are. */
  readonly only?: (ingress: NamespacedName) => boolean;
}

/** The annotations of other controllers, and the kind that has them after the conversion. */
const CARRIED: Partial<Record<KindName, RegExp>> = {
  ListenerSet: /^((acme\.)?cert-manager\.io\/|kubernetes\.io\/tls-acme$)/,
  HTTPRoute: /^external-dns\./,
  TLSRoute: /^external-dns\./,
};

/** The most entries of a policy's `exemptNamespaces`. */
const MAX_EXEMPT = 64;

export function convert(inputs: ConvertInputs): ManifestGroup[] {
  const { stage, objects, only } = inputs;
  const served = valuesIn(stage.served).sort((a, b) => compareText(keyOf(a.metadata), keyOf(b.metadata)));
  const ofIngresses = served.filter(({ source }) => source.kind === "Ingress");
  const converter = new Converter(inputs, ofIngresses);
  const shared: KnownObject[] = [];
  const groups: ManifestGroup[] = [];

  for (const controller of valuesIn(stage.controllers).sort((a, b) =>
    compareText(a.spec.className, b.spec.className),
  )) {
    const isOfClass = ({ className }: Conversion): boolean => className === controller.spec.className;
    const source = `IngressClass ${controller.spec.className}`;
    const write = (kind: KindName, { namespace, name }: NamespacedName, spec: unknown): KnownObject =>
      converter.marked(kind, { namespace, name: converter.names.take(kind, namespace, name, source) }, spec, source);
    const { policies, areShared } = placeDefaults(controller, objects, stage, only ? undefined : write);
    shared.push(...policies);

    for (const conversion of ofIngresses.filter(isOfClass).filter(({ metadata }) => only?.(metadata) ?? true)) {
      const { namespace, name } = conversion.metadata;
      const converted = converter.convert(conversion, controller, {
        name,
        source: titleOf(conversion.source),
        areShared,
      });
      groups.push({ ingress: { namespace, name }, objects: converted });
    }
    const own = served.find((each) => isOfClass(each) && each.source.kind !== "Ingress");
    if (only || !own) continue;
    const name = `${controller.spec.className}-any-host`;
    const unshadowed = withoutShadowed(own, ofIngresses.filter(isOfClass));
    shared.push(
      clientsConfig(controller, write),
      ...converter.convert(unshadowed, controller, { name, source, areShared }),
    );
  }
  const gateways = allowingListenerSets(objects, [...shared, ...groups.flatMap((group) => group.objects)]);
  return [{ objects: [...gateways, ...shared] }, ...groups];
}

/** Leaves out the controller's rules that lose to an Ingress's rule for all hosts only by their age. */
function withoutShadowed(own: Conversion, ingresses: readonly Conversion[]): Conversion {
  const taken = ingresses.flatMap(({ drafts }) =>
    drafts.filter(({ hostnames }) => hostnames.length === 0).flatMap(({ rules }) => rules),
  );
  const isTaken = ({ rules }: Conversion["drafts"][number]): boolean =>
    taken.some(({ matches }) => isDeepStrictEqual(matches, rules[0]?.matches));
  return { ...own, drafts: own.drafts.filter((draft) => !isTaken(draft)) };
}

interface Naming {
  /** What the objects' names begin with. */
  readonly name: string;
  readonly source: string;
  /** Whether a policy on the Gateway has the controller's defaults. */
  readonly areShared: boolean;
}

class Converter {
  readonly names: Names;
  readonly #certificates: CertificateListeners;
  readonly #hosts: SharedHosts;

  constructor(
    private readonly inputs: ConvertInputs,
    ingresses: readonly Conversion[],
  ) {
    this.names = new Names(inputs.objects);
    this.#certificates = new CertificateListeners(inputs.stage.table, inputs.shownSecret);
    this.#hosts = new SharedHosts(ingresses);
  }

  /** Returns the grants and policies first, so that no route is ever there without them. */
  convert(
    conversion: Conversion,
    { gateways, defaults }: IngressController,
    { name, source, areShared }: Naming,
  ): KnownObject[] {
    const nameOf = (kind: KindName, namespace: string, suffix = ""): string =>
      this.names.take(kind, namespace, [name, suffix].filter(Boolean).join("-"), source);
    const { namespace } = conversion.metadata;
    const annotations =
      conversion.source.kind === "Ingress"
        ? this.inputs.stage.table.ingresses.get(keyOf(conversion.source))?.annotations
        : {};
    const carriedTo = (kind: KindName): Record<string, string> =>
      pickBy(annotations ?? {}, (_, key) => CARRIED[kind]?.test(key) ?? false) as Record<string, string>;

    const converted = objectsOf(conversion, { gateways, defaults, repeatsDefaults: !areShared, nameOf });
    const routesAndPolicies = converted.map((object) => {
      const carried = object.kind === "ListenerSet" ? {} : carriedTo(object.kind);
      return this.marked(object.kind, object, this.#withExemptions(object, converted), source, carried);
    });
    const sets = this.#certificates
      .specsFor(conversion, gateways, Object.keys(carriedTo("ListenerSet")).length > 0)
      .map((spec) =>
        this.marked(
          "ListenerSet",
          { namespace, name: nameOf("ListenerSet", namespace) },
          spec,
          source,
          carriedTo("ListenerSet"),
        ),
      );
    const grants = grantsFor(routesAndPolicies).map((grant) => {
      const grantName = this.names.take("ReferenceGrant", grant.namespace, `${namespace}-${name}`, source);
      return manifest("ReferenceGrant", { ...grant, name: grantName }, grant.spec, { [SOURCE_ANNOTATION]: source });
    });
    return [...grants, ...routesAndPolicies, ...sets];
  }

  marked(
    kind: KindName,
    name: NamespacedName,
    spec: unknown,
    source: string,
    carried: Record<string, string> = {},
  ): KnownObject {
    const annotations = Object.fromEntries(Object.entries(carried).sort(([a], [b]) => compareText(a, b)));
    return manifest(kind, name, tidy(spec, name.namespace), { [SOURCE_ANNOTATION]: source, ...annotations });
  }

  #withExemptions(object: ConvertedObject, all: readonly ConvertedObject[]): unknown {
    if (object.kind !== "TrafficPolicy" || !hasAccessRules(omit(object.spec, ["rateLimits"]))) return object.spec;
    const targets = new Set(object.spec.targetRefs.map(({ name }) => name));
    const routes = all.filter((each) => each.kind === "HTTPRoute").filter(({ name }) => targets.has(name));
    const neighbours = new Set(
      routes.flatMap(({ spec }) => this.#hosts.neighbours(object.namespace, spec.hostnames ?? [])),
    );
    return neighbours.size > 0
      ? { ...object.spec, exemptNamespaces: [...neighbours].slice(0, MAX_EXEMPT) }
      : object.spec;
  }
}
