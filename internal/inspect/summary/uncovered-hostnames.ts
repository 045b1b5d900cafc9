// Finds the listeners none of whose certificates is for their hostname. Such a listener is served and its status is good, but
// every client that verifies certificates refuses it.
import type { Certificate } from "../../ir/gateway.ts";
import { keyIn } from "../../ir/keys.ts";
import { Field } from "../../object/field.ts";
import { Problem } from "../../object/problem.ts";
import { titleOf, wholeObject } from "../../object/ref.ts";
import { ANY_HOST, intersect, isCertifiedFor, isWildcard } from "../../translator/host/hostnames.ts";
import { sourceOf } from "../ingress-names.ts";
import { type Snapshot, valuesIn } from "../snapshot.ts";
import type { ProblemNote } from "./notes.ts";

export function uncoveredHostnameNotes({ ir, table }: Snapshot): ProblemNote[] {
  return valuesIn(ir.listeners).flatMap(({ gateway, chains }) =>
    chains.flatMap(({ origin, serverName: hostname = ANY_HOST, tls }) => {
      if (hostname === ANY_HOST || sourceOf(table, origin)) return [];
      const certificates = (tls?.certificates ?? []).flatMap(
        ({ name }) => ir.certificates.get(keyIn(gateway, name)) ?? [],
      );
      if (certificates.length === 0 || certificates.some((certificate) => isFor(certificate, hostname))) return [];
      const secrets = certificates.map(({ secretRef }) => titleOf(secretRef)).join(" or ");
      const message = `The certificate in ${secrets} is not for ${hostname}, so clients refuse it. Issue one that is, or correct the hostname.`;
      const field = Field.of(wholeObject(origin), "spec", "listeners");
      return { ref: origin, problem: new Problem(field, "HostnameNotCovered", message, "warning") };
    }),
  );
}

/** A certificate serves a wildcard listener if it is for any of its hosts. One with no name at all is a placeholder, or for an address. */
function isFor({ names }: Certificate, hostname: string): boolean {
  if (isWildcard(hostname) && names.some((name) => intersect(name, hostname) === name)) return true;
  return names.length === 0 || isCertifiedFor(names, hostname);
}
