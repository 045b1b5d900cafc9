// Preloaded into Postern with --import, it stands in for node:tls, where the CAs of NODE_EXTRA_CA_CERTS pass for public ones.
import { readFileSync } from "node:fs";
import { register } from "node:module";
import tls from "node:tls";
import { isMainThread } from "node:worker_threads";

export * from "node:tls";
export default tls;
export const rootCertificates = [...tls.rootCertificates, readFileSync(process.env.NODE_EXTRA_CA_CERTS, "utf8")];

export const resolve = (name, context, next) =>
  name === "node:tls" && context.parentURL !== import.meta.url ? next(import.meta.url) : next(name);

if (isMainThread) register(import.meta.url);
