// Finds things that are valid but probably not meant, for `postern check` to warn of. No object's status reports them.
import { runAtOnce } from "../../collection/slices.ts";
import { Field } from "../../object/field.ts";
import { Problem } from "../../object/problem.ts";
import { keyOf, type ObjectRef, refTo, titleOf } from "../../object/ref.ts";
import type { Provider } from "../../provider/provider.ts";
import { ANCESTOR_KIND_NAMES } from "../../table/kinds.ts";
import type { Settings } from "../../translator/settings.ts";
import { type Snapshot, valuesIn } from "../snapshot.ts";
import { describeExpiry } from "../summary/notes.ts";
import { unreachableRules } from "../summary/unreachable-rules.ts";
import { credentialsInClear } from "./plain-http.ts";

/** A certificate is warned of for this long before it expires: 30 days. */
const EXPIRY_WARNING_MS = 30 * 86_400_000;

/** Warns of each rule of an accepted route that no request can reach. */
export function unreachableRuleWarnings(snapshot: Snapshot): Problem[] {
  return runAtOnce(unreachableRules(snapshot)).map(({ problem }) => problem);
}

/** Warns of each of the Gateway API's policies that applies to nothing. The API gives such a policy no status at all. */
export function policiesWithoutTarget({ provider, statuses }: Snapshot & { readonly provider: Provider }): Problem[] {
  const message = "Its spec.targetRefs name nothing that a Gateway of Postern's uses. Correct them.";
  const warnings: Problem[] = [];
  // These are the kinds with `status.ancestors`. XBackend has that too, but is no policy.
  for (const kind of ANCESTOR_KIND_NAMES.filter((name) => name !== "XBackend")) {
    for (const [key, { ancestors }] of statuses[kind].entries()) {
      const policy = provider.inputs[kind].get(key);
      if (!policy || ancestors.length > 0) continue;
      const field = Field.of(refTo(kind, policy.metadata), "spec", "targetRefs");
      warnings.push(new Problem(field, "TargetNotFound", message, "warning"));
    }
  }
  return warnings;
}

/** Warns of a ProxyConfig whose `gateways` miss their aim, since the owners, limits and locks in it would then not hold. */
export function proxyConfigsWithoutGateway({
  provider,
  operator,
}: {
  readonly provider: Provider;
  readonly operator: { readonly settings: Settings };
}): Problem[] {
  const { operatorNamespace } = operator.settings;
  return valuesIn(provider.inputs.ProxyConfig).flatMap(({ metadata, spec: { gateways = [] } }) => {
    const field = Field.of(refTo("ProxyConfig", metadata), "spec", "gateways");
    const warning = (at: Field, fault: string): Problem =>
      new Problem(at, "GatewayNotFound", `${at} ${fault}`, "warning");
    if (gateways.length > 0 && metadata.namespace !== operatorNamespace)
      return warning(
        field,
        `counts only in Postern's namespace, ${operatorNamespace}. Move the ProxyConfig there, or name it in the Gateway's parametersRef instead.`,
      );
    // Files with no Gateway at all may be the operator's settings alone.
    return (provider.allGateways.size > 0 ? gateways : []).flatMap((gateway, index) =>
      provider.allGateways.get(keyOf(gateway))
        ? []
        : warning(
            field.child(index),
            `names Gateway ${keyOf(gateway)}, which does not exist. Create it, or correct the name.`,
          ),
    );
  });
}

/**
 * Warns of credentials that clients would send over plain HTTP. Each warning is about the TrafficPolicy that asks for
 * them or, if that is not being checked, about the routes that inherit the policy.
 */
export function plainHttpWarnings(snapshot: Snapshot, isChecked: (object: ObjectRef) => boolean): Problem[] {
  return credentialsInClear(snapshot).flatMap(({ problem, routes }) => {
    if (isChecked(problem.object)) return problem;
    const message = `In ${titleOf(problem.object)}, ${problem.message}`;
    return routes.map(
      (route) => new Problem(Field.of(route, "spec", "parentRefs"), problem.reason, message, "warning"),
    );
  });
}

/**
 * Warns of certificates that have expired or soon will. Each warning is about the certificate's Secret if that is in
 * the files, and otherwise about the Gateway that uses it.
 */
export function expiringCertificates(
  { ir, table }: Snapshot,
  now: number,
  isInFiles: (object: ObjectRef) => boolean,
): Problem[] {
  const warning = (object: ObjectRef, subject: string, expiresAt: number): Problem =>
    new Problem(Field.of(object), "Expiring", `${subject} ${describeExpiry(expiresAt, now)}. Renew it.`, "warning");
  return valuesIn(ir.certificates)
    .filter(({ expiresAt }) => expiresAt - now < EXPIRY_WARNING_MS)
    .flatMap(({ gateway: key, secretRef, expiresAt }) => {
      if (isInFiles(secretRef)) return warning(secretRef, "Its certificate", expiresAt);
      const gateway = table.gateways.get(key);
      if (!gateway) return [];
      return warning(refTo("Gateway", gateway.metadata), `The certificate in ${titleOf(secretRef)}`, expiresAt);
    });
}
