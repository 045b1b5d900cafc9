// BackendTLSPolicy. It changes a backend and not the rules that name it, so no route reruns for it.
import { rootCertificates } from "node:tls";
import type { Collection } from "../../collection/collection.ts";
import { derive, type Read } from "../../collection/derive.ts";
import { expand } from "../../collection/expand.ts";
import { Index } from "../../collection/index.ts";
import type { BackendTls } from "../../ir/backend.ts";
import { keyIn } from "../../ir/gateway.ts";
import { type BackendTLSPolicy, keyOf, type ObjectMeta, oldestFirst } from "../../table/resources.ts";
import type { Table } from "../../table/table.ts";
import { Problem, unsupported } from "../conditions.ts";
import { NO_VALID_CA, resolveTrust } from "./trust.ts";

export interface CheckedPolicy {
  readonly metadata: ObjectMeta;
  readonly targets: readonly Target[];
  /** Undefined if the policy is refused, and its backends must then get no traffic. */
  readonly tls?: Omit<BackendTls, "clientCertificate">;
  readonly refusal?: Problem;
  readonly unresolved: readonly Problem[];
}

export interface Target {
  readonly service: string;
  /** Undefined for every port. */
  readonly portName?: string;
}

export interface Policies {
  readonly all: Collection<CheckedPolicy>;
  readonly byService: Index<Target & { readonly policy: CheckedPolicy }>;
}

/** Node's copy of Mozilla's roots, since a proxy's image need not have any. */
const SYSTEM_ROOTS = { name: "System", pem: rootCertificates.join("\n") };

export function policyCollection(table: Table): Policies {
  const all = derive("checkedTlsPolicies", table.backendTLSPolicies, (policy, read) =>
    checkPolicy(table, read, policy),
  );
  const targets = expand(
    "tlsPolicyTargets",
    [all],
    (policy) => policy.targets.map((target) => ({ ...target, policy })),
    ({ service, portName = "", policy }) => keyIn(service, portName, policy.metadata.name),
  );
  return { all, byService: new Index(targets, ({ service }) => service) };
}

/** The oldest policy with just this target. */
export function policyOn(
  { byService }: Policies,
  read: Read,
  { service, portName }: Target,
): CheckedPolicy | undefined {
  return read
    .lookup(byService, service)
    .filter((target) => target.portName === portName)
    .map(({ policy }) => policy)
    .sort((a, b) => oldestFirst(a.metadata, b.metadata))[0];
}

/** A policy for the port wins over one for the whole Service. */
export function policyFor(policies: Policies, read: Read, target: Required<Target>): CheckedPolicy | undefined {
  return policyOn(policies, read, target) ?? policyOn(policies, read, { service: target.service });
}

function checkPolicy(table: Table, read: Read, { metadata, spec }: BackendTLSPolicy): CheckedPolicy {
  const { namespace } = metadata;
  const { hostname, subjectAltNames = [], caCertificateRefs = [], wellKnownCACertificates } = spec.validation;
  const targets = spec.targetRefs
    .filter(({ group, kind }) => group === "" && kind === "Service")
    .map(({ name, sectionName }) => ({ service: keyOf({ namespace, name }), portName: sectionName }));

  const field = "spec.validation.caCertificateRefs";
  const { bundle, unresolved } = resolveTrust(
    table,
    read,
    { kind: "BackendTLSPolicy", namespace },
    caCertificateRefs,
    field,
    "InvalidKind",
  );
  const refuse = (reason: string, message: string): CheckedPolicy => ({
    metadata,
    targets,
    unresolved,
    refusal: new Problem(reason, message),
  });

  if (Object.keys(spec.options ?? {}).length > 0) return refuse("Invalid", unsupported("spec.options").message);
  if (wellKnownCACertificates && wellKnownCACertificates !== "System") {
    return refuse(
      "Invalid",
      unsupported(`spec.validation.wellKnownCACertificates ${wellKnownCACertificates}`, "Use System.").message,
    );
  }
  const trusted = wellKnownCACertificates ? SYSTEM_ROOTS : bundle;
  if (!trusted)
    return refuse(NO_VALID_CA, `${field} has no valid entry, so the backend gets no traffic. See ResolvedRefs.`);

  const listed = subjectAltNames.map(({ type, hostname: dns = "", uri = "" }) =>
    type === "URI" ? { type: "uri" as const, value: uri } : { type: "dns" as const, value: dns },
  );
  const names = listed.length > 0 ? listed : [{ type: "dns" as const, value: hostname }];
  return { metadata, targets, unresolved, tls: { serverName: hostname, bundle: trusted, names } };
}
