// Finds the CAs to trust for an API server whose kubeconfig names none, and for an HTTPS proxy. kubectl trusts the
// machine's CAs, where a company adds its own. Node trusts only those built into it, so the machine's are added here.
import { existsSync, readFileSync, statSync } from "node:fs";
import { rootCertificates } from "node:tls";

/** Where Debian, Red Hat, SUSE, and Alpine or macOS keep their CAs. */
const BUNDLES = [
  "/etc/ssl/certs/ca-certificates.crt",
  "/etc/pki/tls/certs/ca-bundle.crt",
  "/etc/ssl/ca-bundle.pem",
  "/etc/ssl/cert.pem",
];

let cached: { readonly version: string; readonly pem: string } | undefined;

/** Node's CAs and the machine's, in PEM. The files are read again only if they have changed. */
export function systemRoots(): string {
  const { SSL_CERT_FILE, NODE_EXTRA_CA_CERTS } = process.env;
  const machineBundle = SSL_CERT_FILE || BUNDLES.find((path) => existsSync(path));
  const paths = [machineBundle, NODE_EXTRA_CA_CERTS].filter((path): path is string => !!path && existsSync(path));
  const version = paths.map(fileVersion).join("\n");
  if (cached?.version !== version) {
    const bundles = paths.map((path) => readFileSync(path, "utf8"));
    cached = { version, pem: [...rootCertificates, ...bundles].join("\n") };
  }
  return cached.pem;
}

/** A string that changes when a file is edited or replaced. */
function fileVersion(path: string): string {
  const { ino, size, ctimeMs } = statSync(path);
  return `${path} ${ino} ${size} ${ctimeMs}`;
}
