// ServiceAccounts on a test's own API server, and tokens for them.
import { sign } from "node:crypto";
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { ApiServer } from "./api-server.ts";

export interface Account {
  readonly name: string;
  readonly uid: string;
}

export async function createAccount(server: ApiServer, name: string): Promise<Account> {
  return { name, uid: await server.kubectl(["create", "serviceaccount", name, "--output=jsonpath={.metadata.uid}"]) };
}

export async function requestToken(server: ApiServer, { name }: Account, audience?: string): Promise<string> {
  return (await server.kubectl(["create", "token", name, ...(audience ? [`--audience=${audience}`] : [])])).trim();
}

/** The token of a new account that may do only this, in the default namespace. */
export async function tokenWithRules(server: ApiServer, name: string, rules: object[]): Promise<string> {
  const apiGroup = "rbac.authorization.k8s.io";
  const common = { apiVersion: `${apiGroup}/v1`, metadata: { name, namespace: "default" } };
  const subjects = [{ kind: "ServiceAccount", ...common.metadata }];
  await server.apply([
    { ...common, kind: "Role", rules },
    { ...common, kind: "RoleBinding", roleRef: { apiGroup, kind: "Role", name }, subjects },
  ]);
  return requestToken(server, await createAccount(server, name));
}

/** Signed with the API server's key, because it will not itself issue a token that lasts under ten minutes. */
export function signToken(server: ApiServer, { name, uid }: Account, audience: string, seconds: number): string {
  const now = Math.floor(Date.now() / 1000);
  const claims = {
    iss: "https://kubernetes.default.svc",
    sub: `system:serviceaccount:default:${name}`,
    aud: [audience],
    iat: now - 3600,
    nbf: now - 3600,
    exp: now + seconds,
    "kubernetes.io": { namespace: "default", serviceaccount: { name, uid } },
  };
  const body = [{ alg: "ES256" }, claims]
    .map((part) => Buffer.from(JSON.stringify(part)).toString("base64url"))
    .join(".");
  const key = readFileSync(join(dirname(server.kubeconfig), "service-account.key"));
  return `${body}.${sign("sha256", Buffer.from(body), { key, dsaEncoding: "ieee-p1363" }).toString("base64url")}`;
}
