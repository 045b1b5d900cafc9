import { rootCertificates } from "node:tls";
import type { BackendTLSPolicyValidation } from "../../../api/gateway/types.ts";
import type { Read } from "../../collection/derive.ts";
import type { BackendTls } from "../../ir/backend.ts";
import type { Table } from "../../table/table.ts";
import { Problem, unsupported } from "../conditions.ts";
import type { Referrer } from "../grants.ts";
import { NO_VALID_CA, resolveTrust } from "./trust.ts";

/** Node's copy of Mozilla's roots, since a proxy's image need not have any. */
export const SYSTEM_ROOTS = { name: "System", pems: [rootCertificates.join("\n")] };

/** How a backend's certificate is to be checked. */
export function checkValidation(
  table: Table,
  read: Read,
  from: Referrer,
  {
    hostname,
    subjectAltNames = [],
    caCertificateRefs = [],
    wellKnownCACertificates: wellKnown,
  }: BackendTLSPolicyValidation,
  field: string,
): { tls: BackendTls | Problem; unresolved: readonly Problem[] } {
  const { bundle, unresolved } = resolveTrust(
    table,
    read,
    from,
    caCertificateRefs,
    `${field}.caCertificateRefs`,
    "InvalidKind",
  );
  if (wellKnown && wellKnown !== "System") {
    return {
      unresolved,
      tls: new Problem("Invalid", unsupported(`${field}.wellKnownCACertificates ${wellKnown}`, "Use System.").message),
    };
  }
  const trusted = wellKnown ? SYSTEM_ROOTS : bundle;
  if (!trusted) {
    return {
      unresolved,
      tls: new Problem(
        NO_VALID_CA,
        `${field}.caCertificateRefs has no valid entry, so the backend gets no traffic. See ResolvedRefs.`,
      ),
    };
  }
  const listed = subjectAltNames.map(({ type, hostname: dns = "", uri = "" }) =>
    type === "URI" ? ({ type: "uri", value: uri } as const) : ({ type: "dns", value: dns } as const),
  );
  return {
    unresolved,
    tls: {
      serverName: hostname,
      bundle: trusted,
      names: listed.length > 0 ? listed : [{ type: "dns", value: hostname }],
    },
  };
}
