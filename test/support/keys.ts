// Certificates with any kind of key, from `openssl`.
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

export interface Pair {
  readonly cert: string;
  readonly key: string;
}

/** `type` is a curve such as P-384, or ed25519 or rsa:2048. Without an `issuer`, the certificate is its own CA. */
export function keyPair(name: string, type = "P-256", issuer?: Pair): Pair {
  const cwd = mkdtempSync(join(tmpdir(), "postern-key-"));
  try {
    if (issuer) writeFileSync(join(cwd, "issuer"), issuer.cert + issuer.key);
    const args = [
      ["req", "-x509", "-nodes", "-subj", `/CN=${name}`, "-addext", `subjectAltName=DNS:${name}`],
      type.startsWith("P-") ? ["-newkey", "ec", "-pkeyopt", `ec_paramgen_curve:${type}`] : ["-newkey", type],
      issuer ? ["-CA", "issuer", "-addext", "basicConstraints=CA:FALSE"] : [],
      ["-out", "cert", "-keyout", "key"],
    ];
    execFileSync("openssl", args.flat(), { cwd, stdio: "pipe" });
    return { cert: readFileSync(join(cwd, "cert"), "utf8"), key: readFileSync(join(cwd, "key"), "utf8") };
  } finally {
    rmSync(cwd, { recursive: true });
  }
}
