// Deals with references to objects that are not in the files, but that something in them makes, such as the Service of a
// HelmRelease. Services and ConfigMaps get a placeholder, so that the rest of the route or policy is still checked.
// placeholders.ts does the same for Secrets.
import { groupBy } from "../../collection/group-by.ts";
import type { PipelineToIr } from "../../controller/pipeline.ts";
import { Field, type FieldPath } from "../../object/field.ts";
import { keyOf, type ObjectRef, titleOf } from "../../object/ref.ts";
import { descendants, listAt, textAt, valueAt } from "../../provider/files/admission/schema.ts";
import { makerOf, type Match } from "../../provider/files/repository/maker-of.ts";
import type { ManifestSet } from "../../provider/files/repository/repository.ts";
import { type KindName, KINDS } from "../../table/kinds.ts";
import { placeholderCertificate } from "./placeholder-certificate.ts";

/** An object that is taken to exist. */
export interface Assumption {
  readonly ref: ObjectRef;
  /** What makes it, as in "HelmRelease shop/web". */
  readonly maker: string;
  readonly match: Match;
  /** The field that names it. It is unset for a Secret. */
  readonly field?: Field;
}

/** One field that names an object. `port` is a Service's, by number or by name. */
interface Reference {
  readonly ref: ObjectRef;
  readonly field: Field;
  readonly port?: unknown;
}

/** The fields that name an object, each with the kind that it names by default. `service` is an Ingress's. */
const DEFAULT_KINDS: Readonly<Record<string, string>> = {
  backendRef: "Service",
  backendRefs: "Service",
  service: "Service",
  caRef: "ConfigMap",
  caCertificateRefs: "ConfigMap",
  parentRef: "Gateway",
  parentRefs: "Gateway",
  targetRefs: "",
};

/** Adds the placeholders to the pipeline. Returns what was assumed, once for each field that names it. */
export function assumeObjects({ provider }: PipelineToIr, { documents, makers }: ManifestSet): Assumption[] {
  if (makers.length === 0) return [];
  const references = documents.flatMap(({ entry: { admission } }) => referencesIn(admission.ref, admission.object));
  const written = documents.flatMap(({ entry: { admission } }) => admission.ref ?? []);
  const services = groupBy(
    written.filter(({ kind }) => kind === "Service"),
    ({ namespace }) => namespace,
  );

  const assumptions = references.flatMap(({ ref, field }): Assumption[] => {
    if (!Object.hasOwn(KINDS, ref.kind) || ref.kind === "Secret") return [];
    // With no Gateway at all, `check` and `diff` make up the parents, and say so.
    if (ref.kind === "Gateway" && provider.allGateways.size === 0) return [];
    if (provider.inputs[ref.kind as KindName].get(keyOf(ref))) return [];
    const neighbours = ref.kind === "Service" ? services.get(ref.namespace) : undefined;
    const maker = makerOf(
      makers,
      ref,
      neighbours?.map(({ name }) => name),
    );
    // Only a Service is assumed on so little. Any other reference is reported as it would be without the chart.
    if (!maker || (maker.match === "namespace" && ref.kind !== "Service")) return [];
    return [{ ref, field, maker: maker.title, match: maker.match }];
  });

  const referencesByTitle = groupBy(references, ({ ref }) => titleOf(ref));
  for (const [title, { kind, ...metadata }] of new Map(assumptions.map(({ ref }) => [titleOf(ref), ref]))) {
    if (kind === "Service") {
      const ports = referencesByTitle.get(title) ?? [];
      provider.put(kind, { metadata, spec: { ports: portsNamedBy(ports) } });
    } else if (kind === "ConfigMap") {
      const configMap = { metadata, data: { "ca.crt": caBundle() } };
      provider.put(kind, configMap);
    }
  }
  return assumptions;
}

function referencesIn(owner: ObjectRef | undefined, object: unknown): Reference[] {
  if (!owner) return [];
  return [...descendants(valueAt(object, "spec"), ["spec"])].flatMap(([path, value]): Reference[] => {
    const [key, name] = [fieldNameOf(path), textAt(value, "name")];
    if (!name || !Object.hasOwn(DEFAULT_KINDS, key)) return [];
    const kind = textAt(value, "kind") ?? DEFAULT_KINDS[key] ?? "";
    const ref = { kind, namespace: textAt(value, "namespace") ?? owner.namespace, name };
    const [port] = [["port", "number"], ["port", "name"], ["port"], ["sectionName"]].flatMap((at) =>
      listAt(value, ...at),
    );
    return [{ ref, field: Field.of(owner, ...path), port }];
  });
}

/** Returns the name of the field that has a value, or that has the list of which the value is an item. */
function fieldNameOf(path: FieldPath): string {
  return String(path.findLast((step) => typeof step === "string"));
}

/** Returns a port for each number that is named. The names that are used go to those first, and then to made-up ones. */
function portsNamedBy(references: readonly Reference[]): object[] {
  const wanted = [...new Set(references.map(({ port }) => port))];
  const numbers = wanted.filter((port) => typeof port === "number");
  const names = wanted.filter((port) => typeof port === "string");
  const protocols = references.some(({ field }) => field.object.kind === "UDPRoute") ? ["TCP", "UDP"] : ["TCP"];
  return Array.from({ length: Math.max(numbers.length, names.length) }, (_, index) => {
    const port = numbers[index] ?? index + 1;
    return protocols.map((protocol) => ({ name: names[index] ?? `port-${port}`, port, targetPort: port, protocol }));
  }).flat();
}

/** Both sides of a diff must get the same bytes. */
let bundle: string | undefined;

function caBundle(): string {
  bundle ??= placeholderCertificate([], Date.UTC(9999, 0)).certificate;
  return bundle;
}
