// Turns the `tls` of Ingresses into certificate-only listeners, which give a hostname its certificate and leave its routes on
// the Gateway's own listener.
import { chunk, uniqBy } from "es-toolkit";
import { keyOf, type NamespacedName } from "../../object/ref.ts";
import type { Table } from "../../table/table.ts";
import { CERTIFICATE_ONLY } from "../../translator/gateway/listeners.ts";
import type { Conversion } from "../../translator/ingress/conversion.ts";

/** The most listeners of a ListenerSet. */
const MAX_LISTENERS = 64;

/** Returns the Secret whose certificate a Gateway shows for a hostname, if it is one of the hostname's own. */
export type ShownSecret = (gateway: string, hostname: string) => string | undefined;

export class CertificateListeners {
  readonly #written = new Set<string>();

  constructor(
    private readonly table: Table,
    private readonly shownSecret: ShownSecret,
  ) {}

  /**
   * Returns the specs of the ListenerSets for one Ingress. They have only the certificates that are shown, each once, since
   * among objects of one age another might win. A listed one for a hostname that has none stays, as it may be yet to be issued.
   * An Ingress for which cert-manager renews certificates (`isRenewed`) keeps them even if another has them too.
   */
  specsFor(
    { metadata: { namespace }, certificates }: Conversion,
    gateways: readonly NamespacedName[],
    isRenewed: boolean,
  ): object[] {
    return gateways.flatMap((gateway) => {
      const wanted = uniqBy(certificates, ({ hostname, secretName }) => `${hostname} ${secretName}`).filter(
        ({ hostname, secretName, isListed }) => {
          const shown = this.shownSecret(keyOf(gateway), hostname);
          const id = JSON.stringify([gateway, hostname]);
          const isWanted = shown ? shown === keyOf({ namespace, name: secretName }) : isListed;
          if (!isWanted || (this.#written.has(id) && !isRenewed)) return false;
          this.#written.add(id);
          return true;
        },
      );
      const ports = this.#httpsPorts(gateway);
      const listeners = wanted.flatMap(({ hostname, secretName }) =>
        ports.map((port) => ({
          name: listenerName(hostname, ports.length > 1 ? port : undefined),
          protocol: "HTTPS",
          port,
          hostname,
          tls: { certificateRefs: [{ name: secretName }], options: { [CERTIFICATE_ONLY]: "true" } },
        })),
      );
      return chunk(
        uniqBy(listeners, ({ name }) => name),
        MAX_LISTENERS,
      ).map((some) => ({ parentRef: gateway, listeners: some }));
    });
  }

  #httpsPorts(gateway: NamespacedName): number[] {
    const listeners = this.table.gateways.get(keyOf(gateway))?.spec.listeners ?? [];
    return [...new Set(listeners.filter(({ protocol }) => protocol === "HTTPS").map(({ port }) => port))];
  }
}

function listenerName(hostname: string, port: number | undefined): string {
  return [port, hostname.replace("*", "wildcard")]
    .filter(Boolean)
    .join(".")
    .slice(0, 253)
    .replace(/[.-]+$/, "");
}
