import { execFileSync } from "node:child_process";
import { generateKeyPairSync, X509Certificate } from "node:crypto";
import { expect, test } from "vitest";
import { rsa, selfSigned } from "../../../test/support/certificates.ts";
import { checkSecret } from "./certificates.ts";

const [good, other, weak, nameless] = await Promise.all([
  selfSigned("a.example"),
  selfSigned("b.example", rsa(2048)),
  selfSigned("a.example", rsa(1024)),
  selfSigned(undefined),
]);
const check = ({ cert, key }: typeof good) =>
  checkSecret(
    { certificate: btoa(cert), privateKey: btoa(key) },
    { kind: "Secret", namespace: "default", name: "tls" },
  );
const encrypted = generateKeyPairSync("ec", { namedCurve: "P-256" }).privateKey.export({
  type: "pkcs8",
  format: "pem",
  cipher: "aes-128-cbc",
  passphrase: "x",
});

// The curve's name, with the tag of an EXTERNAL in place of an OID's.
const mistagged = new X509Certificate(good.cert).raw
  .toString("hex")
  .replace("06082a8648ce3d030107", "08082a8648ce3d030107");
const odd = new X509Certificate(Buffer.from(mistagged, "hex")).toString();

test("a chain keeps every member, whatever its line ends and the text around it", () => {
  const cert = `Bag Attributes\n${good.cert}subject=x\n${other.cert}`.replaceAll("\n", "\r\n");
  expect(check({ cert, key: good.key })).toMatchObject({ chain: good.cert + other.cert, privateKey: good.key });
  expect(check(other)).toHaveProperty("chain");
});

test.each([
  ["no key", { ...good, key: "" }, "needs the keys"],
  ["no PEM", { ...good, cert: "hello" }, "not a chain"],
  ["a broken member of the chain", { ...good, cert: good.cert + other.cert.slice(0, 200) }, "not a chain"],
  ["a member with a type that no certificate has", { ...good, cert: good.cert + odd }, "not a chain"],
  ["an encrypted key", { ...good, key: encrypted.toString() }, "unencrypted"],
  ["another certificate's key", { ...good, key: other.key }, "not the key of"],
  ["a short key", weak, "2048 to 8192 bits"],
  ["no name", nameless, "neither a subject"],
])("a Secret with %s is refused", (_, pair, fault) => {
  expect(check(pair)).toMatchObject({ message: expect.stringContaining(fault) });
});

const openssl = (args: string, input?: string) =>
  execFileSync("openssl", args.split(" "), { input, encoding: "utf8", stdio: "pipe" });

const EC = "-newkey ec -pkeyopt ec_paramgen_curve:P-256";

test.each([
  [`${EC} -addext tlsfeature=status_request`, "OCSP stapling"],
  [`${EC} -addext keyUsage=keyCertSign`, "digitalSignature"],
  [`${EC} -addext keyUsage=DER:0500`, "cannot be read"],
  [`${EC} -pkeyopt ec_param_enc:explicit`, "a named curve"],
  ["-newkey rsa:2048 -pkeyopt rsa_keygen_pubexp:1099511627791", "exponent"],
  ["-newkey rsa:2048 -pkeyopt rsa_keygen_primes:3", "two primes"],
  ["-newkey ed448", "RSA of 2048"],
])("what OpenSSL makes with %s, Envoy would reject", (options, fault) => {
  const pem = openssl(`req -x509 -nodes -subj /CN=x -keyout - ${options}`);
  expect(check({ cert: pem, key: pem })).toMatchObject({ message: expect.stringContaining(fault) });
});

test.each([
  `${EC} -addext keyUsage=critical,digitalSignature,keyAgreement -addext 1.2.3.4=DER:ff`,
  "-newkey rsa:2048 -addext keyUsage=keyEncipherment",
])("what OpenSSL makes with %s is accepted", (options) => {
  const pem = openssl(`req -x509 -nodes -subj /CN=x -keyout - ${options}`);
  expect(check({ cert: pem, key: pem })).toHaveProperty("chain");
});

test.each(["-conv_form hybrid", "-conv_form compressed", "-param_enc explicit"])(
  "a key that was saved with %s is written out in the usual way",
  (options) => {
    const key = openssl(`ec ${options}`, good.key);
    expect(check({ cert: good.cert, key })).toEqual(check(good));
  },
);
