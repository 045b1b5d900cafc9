// Picks the certificate for each hostname that has one of its own without having a listener of its own. Those come from
// an Ingress's `tls` and from certificate-only listeners. ../gateway/hostname-chains.ts serves them.
import type { Collection } from "../../collection/collection.ts";
import { derive } from "../../collection/derive.ts";
import { expand } from "../../collection/expand.ts";
import { Index } from "../../collection/index.ts";
import { keyIn } from "../../ir/keys.ts";
import { Problem } from "../../object/problem.ts";
import { keyOf } from "../../object/ref.ts";
import { type CertificateOffer, oldestFirst } from "../../table/resources.ts";
import type { CheckedGateway } from "../gateway/gateways.ts";
import { isCertifiedFor } from "../host/hostnames.ts";
import type { CheckedSecret } from "./secrets.ts";

/** The certificate that a Gateway shows for one hostname. */
export interface HostnameCertificate {
  readonly gateway: string;
  readonly hostname: string;
  /** The key of its Secret. */
  readonly secret: string;
  /** The ports on which it is shown. Left out for all. */
  readonly ports?: readonly number[];
}

/**
 * Returns the certificates by Gateway. Of the offers for one hostname, the oldest wins whose certificate is valid for
 * it.
 */
export function hostnameCertificates(
  gateways: Collection<CheckedGateway>,
  ofIngresses: Collection<CertificateOffer>,
  secrets: Collection<CheckedSecret>,
): Index<HostnameCertificate> {
  const offers = expand<CheckedGateway | CertificateOffer, CertificateOffer>(
    "certificateOffers",
    [gateways, ofIngresses],
    (source) => ("sets" in source ? offersOfListeners(source) : [source]),
    ({ gateway, hostname, port = "", metadata, secret }) => keyIn(gateway, hostname, port, keyOf(metadata), secret),
  );
  const keyOfHostname = ({ gateway, hostname }: CertificateOffer): string => keyIn(gateway, hostname);
  const byHostname = new Index(offers, keyOfHostname);
  const hostnames = expand("certifiedHostnames", [offers], (offer) => [keyOfHostname(offer)], String);

  const winners = derive("hostnameCertificates", hostnames, (key, read): HostnameCertificate | undefined => {
    const valid = read.lookup(byHostname, key).filter(({ secret, hostname }) => {
      const pair = read.get(secrets, secret);
      return !!pair && !(pair instanceof Problem) && isCertifiedFor(pair.names, hostname);
    });
    const [oldest] = valid.sort((a, b) => oldestFirst(a.metadata, b.metadata));
    if (!oldest) return undefined;
    const secret = oldest.secret;
    const ports = valid.filter((offer) => offer.secret === secret).map(({ port }) => port);
    return {
      gateway: oldest.gateway,
      hostname: oldest.hostname,
      secret,
      ports: ports.every((port) => port !== undefined) ? ports : undefined,
    };
  });
  return new Index(winners, ({ gateway }) => gateway);
}

function offersOfListeners(checked: CheckedGateway): CertificateOffer[] {
  const gateway = keyOf(checked.metadata);
  return [checked, ...checked.sets].flatMap(({ metadata, listeners }) =>
    listeners
      .filter(({ isCertificateOnly, refusal }) => isCertificateOnly && !refusal)
      .flatMap(({ hostname, port, certificates }) =>
        certificates.map((secret) => ({ gateway, hostname, port, metadata, secret })),
      ),
  );
}
