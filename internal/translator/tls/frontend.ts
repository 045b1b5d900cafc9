// A Gateway's validation of client certificates. It holds for each HTTPS listener of a port, a ListenerSet's too.
import type { GatewayValidation } from "../../../api/gateway/types.ts";
import type { Collection } from "../../collection/collection.ts";
import { derive } from "../../collection/derive.ts";
import type { ClientValidation } from "../../ir/gateway.ts";
import type { Table } from "../../table/table.ts";
import { Problem } from "../conditions.ts";
import { NO_VALID_CA, resolveTrust } from "./trust.ts";

export interface PortTls {
  readonly validation?: ClientValidation;
  readonly refusal?: Problem;
  readonly unresolved?: readonly Problem[];
  readonly insecure?: boolean;
}

export interface FrontendTls {
  readonly default: PortTls;
  readonly perPort: Readonly<Record<number, PortTls>>;
}

export function clientValidationOn(frontend: FrontendTls | undefined, port: number): PortTls | undefined {
  return frontend?.perPort[port] ?? frontend?.default;
}

export function frontendCollection(table: Table): Collection<FrontendTls> {
  return derive("frontendTls", table.gateways, ({ metadata, spec }, read) => {
    function check(validation: GatewayValidation | undefined, path: string): PortTls {
      if (!validation) return {};
      const field = `The Gateway's spec.tls.frontend.${path}.validation.caCertificateRefs`;
      const from = { kind: "Gateway", namespace: metadata.namespace };
      const { bundle, unresolved } = resolveTrust(
        table,
        read,
        from,
        validation.caCertificateRefs,
        field,
        "InvalidCACertificateKind",
      );
      const insecure = validation.mode === "AllowInsecureFallback";
      if (bundle) return { validation: { bundle, required: !insecure }, unresolved, insecure };
      return {
        refusal: new Problem(NO_VALID_CA, `${field} has no valid entry. See ResolvedRefs.`),
        unresolved,
        insecure,
      };
    }

    const frontend = spec.tls?.frontend;
    const perPort = (frontend?.perPort ?? []).map(({ port, tls }, index) => [
      port,
      check(tls.validation, `perPort[${index}].tls`),
    ]);
    return (
      frontend && {
        default: check(frontend.default.validation, "default"),
        perPort: Object.fromEntries(perPort) as FrontendTls["perPort"],
      }
    );
  });
}
