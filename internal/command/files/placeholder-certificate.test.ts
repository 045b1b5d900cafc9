import { X509Certificate } from "node:crypto";
import { mapValues } from "es-toolkit";
import { expect, test } from "vitest";
import { usableKeyPair } from "../../translator/tls/certificates.ts";
import { placeholderCertificate } from "./placeholder-certificate.ts";

test.each([
  [1, Date.UTC(2049, 11, 31, 23, 59, 59)],
  [12, Date.UTC(2050, 0)],
  [300, Date.UTC(9999, 0)],
])("a placeholder with %i names is a certificate that Envoy could use", (count, expiresAt) => {
  const names = Array.from({ length: count }, (_, index) => `*.host${index}.test`);
  const pair = placeholderCertificate(names, expiresAt);
  const usable = usableKeyPair(mapValues(pair, (pem) => btoa(pem)));
  expect([usable?.names.toSorted(), usable?.expiresAt]).toEqual([names.toSorted(), expiresAt]);
  const parsed = new X509Certificate(pair.certificate);
  expect(parsed.verify(parsed.publicKey)).toBe(true);
});
