// Translates the `validation` of a BackendTLSPolicy or an XBackend, which says how the proxy verifies a backend's
// certificate: which CAs it trusts, which SNI name it sends, and which names the certificate must have.
import { rootCertificates } from "node:tls";
import type { BackendTLSPolicyValidation } from "../../../api/gateway/types.ts";
import type { Read } from "../../collection/derive.ts";
import type { BackendTls } from "../../ir/backend.ts";
import type { Field } from "../../object/field.ts";
import { invalid, Problem } from "../../object/problem.ts";
import type { Table } from "../../table/table.ts";
import type { Referrer } from "../grants.ts";
import { NO_VALID_CA, resolveCaCertificates } from "./trust.ts";

/** The CAs for `wellKnownCACertificates: System`. They are Node's copy of Mozilla's, since a proxy's image need not have any. */
export const SYSTEM_ROOTS = { name: "System", pems: [rootCertificates.join("\n")] };

/** Gives the TLS settings or why there can be none, and a problem for each invalid reference to CA certificates. */
export function checkValidation(
  table: Table,
  read: Read,
  from: Referrer,
  validation: BackendTLSPolicyValidation,
  field: Field,
): { tls: BackendTls | Problem; unresolved: readonly Problem[] } {
  const { hostname, caCertificateRefs = [], wellKnownCACertificates: wellKnown } = validation;
  const refsField = field.child("caCertificateRefs");
  const { bundle, unresolved } = resolveCaCertificates(table, read, from, caCertificateRefs, refsField, "InvalidKind");
  if (wellKnown && wellKnown !== "System") {
    const problem = invalid(field.child("wellKnownCACertificates"), `${wellKnown} is not supported. Use System.`);
    return { unresolved, tls: problem };
  }
  const trusted = wellKnown ? SYSTEM_ROOTS : bundle;
  if (!trusted) {
    const message = `${refsField} has no valid entry, so the backend gets no traffic. See ResolvedRefs.`;
    return { unresolved, tls: new Problem(refsField, NO_VALID_CA, message) };
  }
  return { unresolved, tls: { serverName: hostname, bundle: trusted, names: acceptedNames(validation) } };
}

/** Lists the names of which the certificate must have one: `subjectAltNames`, or the SNI hostname if none is listed. */
function acceptedNames({ hostname, subjectAltNames = [] }: BackendTLSPolicyValidation): BackendTls["names"] {
  if (subjectAltNames.length === 0) return [{ type: "dns", value: hostname }];
  return subjectAltNames.map((name) =>
    name.type === "URI" ? { type: "uri", value: name.uri ?? "" } : { type: "dns", value: name.hostname ?? "" },
  );
}
