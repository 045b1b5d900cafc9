import type { GatewayCertificateRef, GatewayListener } from "../../api/gateway/types.ts";
import type { Collection } from "../collection/collection.ts";
import { derive, type Read } from "../collection/derive.ts";
import { expand } from "../collection/expand.ts";
import { type Gateway, keyOf } from "../table/resources.ts";
import type { Table } from "../table/table.ts";
import { type CheckedSecret, checkSecret } from "./certificates.ts";
import { Problem } from "./conditions.ts";
import { checkGrant } from "./grants.ts";

/** Parses the Secrets that a Gateway names, each once, and no others. */
export function secretCollection(table: Table): Collection<CheckedSecret> {
  const named = expand(
    "namedSecrets",
    [table.gateways],
    ({ metadata, spec }) =>
      spec.listeners
        .flatMap(({ tls }) => tls?.certificateRefs ?? [])
        .map(({ namespace = metadata.namespace, name }) => keyOf({ namespace, name })),
    (key) => key,
  );
  return derive("checkedSecrets", named, (key, read) => {
    const secret = read.get(table.secrets, key);
    return secret && checkSecret(secret);
  });
}

/** The key of each of a listener's Secrets, or why it cannot be used. One bad reference does not spoil the others. */
export function resolveCertificates(
  table: Table,
  secrets: Collection<CheckedSecret>,
  read: Read,
  { metadata }: Gateway,
  listener: GatewayListener,
): (string | Problem)[] {
  const invalid = (message: string): Problem => new Problem("InvalidCertificateRef", message);

  function resolve(
    { group, kind, namespace = metadata.namespace, name }: GatewayCertificateRef,
    index: number,
  ): string | Problem {
    const field = `tls.certificateRefs[${index}]`;
    const key = keyOf({ namespace, name });
    if (group !== "" || kind !== "Secret")
      return invalid(`${field} names kind ${kind} of group "${group}". Name a Secret.`);
    const from = { kind: "Gateway", namespace: metadata.namespace };
    const denied = checkGrant(table, read, from, { group, kind, namespace, name }, field);
    if (denied) return denied;
    const secret = read.get(secrets, key);
    if (!secret) return invalid(`${field} names Secret ${key}, which does not exist. Create it, or correct the name.`);
    return "fault" in secret ? invalid(`Secret ${key} cannot be used: ${secret.fault}. Replace its contents.`) : key;
  }

  const refs = listener.tls?.certificateRefs ?? [];
  return refs.length > 0
    ? refs.map(resolve)
    : [invalid("An HTTPS listener needs a Secret in tls.certificateRefs. Add one.")];
}
