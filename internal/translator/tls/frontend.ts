// Translates a Gateway's `spec.tls.frontend`, which says how the certificates of clients are validated (mutual TLS). The
// result is per port, and applies to every HTTPS listener on that port, including those of ListenerSets.
import type { GatewayValidation } from "../../../api/gateway/types.ts";
import type { Collection } from "../../collection/collection.ts";
import { derive, type Read } from "../../collection/derive.ts";
import type { ClientValidation } from "../../ir/gateway.ts";
import { Field } from "../../object/field.ts";
import { Problem } from "../../object/problem.ts";
import { refTo } from "../../object/ref.ts";
import type { Table } from "../../table/table.ts";
import { NO_VALID_CA, resolveCaCertificates } from "./trust.ts";

/** How clients are validated on one port. It is empty if they are not. */
export interface PortTls {
  readonly validation?: ClientValidation;
  /**
   * Set if no CA certificate is valid. The port's HTTPS listeners are then not served, rather than left open to all.
   */
  readonly refusal?: Problem;
  /** The invalid references to CA certificates. */
  readonly unresolved?: readonly Problem[];
  /** Whether the mode is AllowInsecureFallback, which lets in clients without a valid certificate. */
  readonly insecure?: boolean;
}

/** A Gateway's `spec.tls.frontend`, with its references resolved. */
export interface FrontendTls {
  readonly default: PortTls;
  readonly perPort: Readonly<Record<number, PortTls>>;
}

/** Gives a port's own settings if it has any, and otherwise the Gateway's default. */
export function clientValidationOn(frontend: FrontendTls | undefined, port: number): PortTls | undefined {
  return frontend?.perPort[port] ?? frontend?.default;
}

/**
 * Translates `spec.tls.frontend` for each Gateway that has it, by the Gateway's namespace/name. `derive` does so again
 * when the Gateway, or a CA certificate that it read, changes.
 */
export function frontendCollection(table: Table): Collection<FrontendTls> {
  return derive("frontendTls", table.gateways, ({ metadata, spec }, read) => {
    const frontend = spec.tls?.frontend;
    if (!frontend) return undefined;
    // Problems are reported in the status of each listener, a ListenerSet's too, so they say whose spec is meant.
    const field = Field.of(refTo("Gateway", metadata), "spec").printedAs("The Gateway's spec").child("tls", "frontend");
    const perPort: Record<number, PortTls> = {};
    for (const [index, { port, tls }] of (frontend.perPort ?? []).entries())
      perPort[port] = checkPortTls(table, read, tls.validation, field.child("perPort", index, "tls"));
    return { default: checkPortTls(table, read, frontend.default.validation, field.child("default")), perPort };
  });
}

function checkPortTls(table: Table, read: Read, validation: GatewayValidation | undefined, parent: Field): PortTls {
  if (!validation) return {};
  const field = parent.child("validation", "caCertificateRefs");
  const refs = validation.caCertificateRefs;
  const { bundle, unresolved } = resolveCaCertificates(
    table,
    read,
    field.object,
    refs,
    field,
    "InvalidCACertificateKind",
  );
  const insecure = validation.mode === "AllowInsecureFallback";
  if (bundle) return { validation: { bundle, required: !insecure }, unresolved, insecure };
  const refusal = new Problem(field, NO_VALID_CA, `${field} has no valid entry. See ResolvedRefs.`);
  return { refusal, unresolved, insecure };
}
