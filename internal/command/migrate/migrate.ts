// `postern migrate`: reports how Postern would serve Ingresses, or converts them and proves that the result does the same. The
// proof is `postern diff` between the input, and the input with the manifests applied and the Ingresses deleted.
import { UNTRACKED_READ } from "../../collection/untracked-read.ts";
import type { Diff } from "../../inspect/diff/result.ts";
import { weakensAccess } from "../../inspect/diff/text.ts";
import {
  commentsOn,
  conversionHints,
  missingServiceErrors,
  sharedHostHints,
  unservedHints,
} from "../../inspect/migrate/advice.ts";
import type { ShownSecret } from "../../inspect/migrate/certificates.ts";
import { convert, type ManifestGroup } from "../../inspect/migrate/convert.ts";
import { idOf, type KnownObject, nameOf, withApplied } from "../../inspect/migrate/objects.ts";
import { buildReport, type Report } from "../../inspect/migrate/report.ts";
import { keyIn } from "../../ir/keys.ts";
import { keyOf, type NamespacedName } from "../../object/ref.ts";
import type { ProxyConfig } from "../../table/resources.ts";
import { compare } from "../compare.ts";
import type { LoadedToIr, LoadMessages } from "../files/load.ts";
import { admitted, type Input, type InputOptions, readInput, translateObjects } from "./input.ts";

export interface MigrateOptions extends InputOptions {
  /** Namespaces, and Ingresses as NAMESPACE/NAME. The others stay as they are. */
  readonly only?: readonly string[];
}

export interface Migration {
  readonly groups: readonly ManifestGroup[];
  readonly proof: Diff;
  readonly isProved: boolean;
  readonly messages: LoadMessages;
}

export async function reportOn(
  paths: readonly string[],
  options: MigrateOptions,
): Promise<{ report: Report; messages: LoadMessages }> {
  const { input, before, only, messages } = await begin(paths, options);
  const errors = [...messages.errors];
  const hints = [...messages.hints, ...(options.cluster ? [] : missingServiceErrors(before.ingresses, only))];
  if (input.setup.length > 0)
    hints.push("no ProxyConfig serves these Ingresses yet. `postern migrate --setup` prints one.");
  return { report: buildReport(before.ingresses, before, only), messages: { errors, hints } };
}

export async function migrate(paths: readonly string[], options: MigrateOptions): Promise<Migration> {
  const { input, before, only, messages } = await begin(paths, options);
  const [shared, ...ofIngresses] = convert({
    stage: before.ingresses,
    shownSecret: shownSecrets(before),
    objects: input.objects,
    only,
  });
  // The assumed ProxyConfig is only for serving Ingresses, but the routes need the assumed Gateway.
  const gateway = only ? [] : input.setup.filter(({ kind }) => kind !== "ProxyConfig");
  const groups: ManifestGroup[] = [{ objects: [...gateway, ...(shared?.objects ?? [])] }, ...ofIngresses].filter(
    ({ objects }) => objects.length > 0,
  );

  const { objects: stored, errors: refusals } = admitted(groups.flatMap(({ objects }) => objects));
  const converted = new Set(ofIngresses.flatMap(({ ingress }) => (ingress ? `Ingress ${keyOf(ingress)}` : [])));
  const remaining = input.objects.filter((object) => !converted.has(idOf(object)));
  const after = await translateObjects(
    withApplied(only ? remaining : remaining.map(withoutIngressSetting), stored),
    options,
    before,
  );
  const missing = options.cluster ? [] : missingServiceErrors(before.ingresses, only);
  const errors = [...messages.errors, ...missing, ...refusals, ...after.failures];
  const proof = compare(before, after);
  const isSame = proof.routing.length === 0 && !weakensAccess(proof);

  const report = buildReport(before.ingresses, before, only);
  const comments = new Map(report.ingresses.map((each) => [keyOf(each), commentsOn(each)]));
  const hints = [
    ...messages.hints,
    ...conversionHints(report, groups, before.ingresses),
    ...(isSame ? [] : sharedHostHints(before.ingresses, report.ingresses)),
  ];
  return {
    groups: groups.map((group) => ({ ...group, comments: group.ingress && comments.get(keyOf(group.ingress)) })),
    // The problems of a route are mostly those of its Ingress under another name, which the report has.
    proof: isSame ? { ...proof, refused: [] } : proof,
    isProved: isSame && errors.length === 0,
    messages: { errors, hints },
  };
}

interface Beginning {
  readonly input: Input;
  readonly before: LoadedToIr;
  readonly only?: (ingress: NamespacedName) => boolean;
  readonly messages: LoadMessages;
}

async function begin(paths: readonly string[], options: MigrateOptions): Promise<Beginning> {
  const input = await readInput(paths, options);
  const ingresses = input.objects.filter(({ kind }) => kind === "Ingress").map(nameOf);
  if (ingresses.length === 0 && input.errors.length === 0) throw new Error("The input has no Ingress.");
  const isNamed = (ingress: NamespacedName, name: string): boolean =>
    name === ingress.namespace || name === keyOf(ingress);
  const { only: names } = options;
  const unknown = names?.find((name) => !ingresses.some((ingress) => isNamed(ingress, name)));
  if (unknown) throw new Error(`--only ${unknown} matches no Ingress. Give a namespace, or NAMESPACE/NAME.`);

  const before = await translateObjects(input.objects, options);
  const only = names && ((ingress: NamespacedName): boolean => names.some((name) => isNamed(ingress, name)));
  const assumed =
    before.assumed.length > 0 ? ["the Secrets that are not in files are taken to exist, and to be valid."] : [];
  const hints = [...input.hints, ...assumed, ...unservedHints(before.ingresses, only)];
  return { input, before, only, messages: { errors: [...input.errors, ...before.failures], hints } };
}

function shownSecrets({ hostnameCertificates, table }: LoadedToIr): ShownSecret {
  const all = [...table.gateways.entries()].flatMap(([gateway]) =>
    UNTRACKED_READ.lookup(hostnameCertificates, gateway),
  );
  const secrets = new Map(all.map(({ gateway, hostname, secret }) => [keyIn(gateway, hostname), secret]));
  return (gateway, hostname) => secrets.get(keyIn(gateway, hostname));
}

function withoutIngressSetting(object: KnownObject): KnownObject {
  return object.kind === "ProxyConfig"
    ? { ...object, spec: { ...(object.spec as ProxyConfig["spec"]), ingress: undefined } }
    : object;
}
