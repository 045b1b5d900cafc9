// Users of the lab cluster who have one of Kubernetes' own roles in one namespace, and no other right.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { vi } from "vitest";
import { parse } from "yaml";
import { render } from "../deploy/helm.ts";
import { apply, get, kubectl, run } from "./cluster.ts";
import type { Manifest } from "./manifests.ts";
import { PATIENCE, postern, type SpawnOptions } from "./postern.ts";

/** Adds the roles that the chart has with `userRoles.routes`, until they are stopped. */
export async function allowRoutes() {
  const roles = render("--set=userRoles.routes=true").filter(({ metadata }) =>
    metadata.name.startsWith("postern-routes-"),
  );
  await apply(...roles);
  return { stop: () => kubectl("delete clusterrole postern-routes-view postern-routes-edit") };
}

/** Makes a user who has a role in a namespace. The binding goes when the namespace does. */
export async function createUser(namespace: string, role: "view" | "edit" | "admin") {
  const group = `${namespace}-${role}`;
  await kubectl(`create rolebinding ${group} -n ${namespace} --clusterrole=${role} --group=${group}`);
  return createMember(namespace, group);
}

/** Makes a user of a group, with a client certificate, whose context has that namespace. */
export async function createMember(namespace: string, group: string) {
  const name = `${group}-${Date.now().toString(36)}`;
  const folder = mkdtempSync(join(tmpdir(), "postern-test-"));
  const [key, kubeconfig] = [join(folder, "key"), join(folder, "kubeconfig")];
  const request = `req -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=${name}/O=${group} -keyout ${key}`;
  await apply({
    apiVersion: "certificates.k8s.io/v1",
    kind: "CertificateSigningRequest",
    metadata: { name },
    spec: {
      request: btoa(await run("openssl", request.split(" "))),
      signerName: "kubernetes.io/kube-apiserver-client",
      usages: ["client auth"],
    },
  });
  await kubectl(`certificate approve ${name}`);
  const issued = async (): Promise<string> => (await get(`csr ${name}`)).status.certificate;
  const certificate = await vi.waitUntil(issued, PATIENCE);

  const config = parse(readFileSync(process.env["KUBECONFIG"]!, "utf8"));
  config.users[0].user = { "client-certificate-data": certificate, "client-key": key };
  config.contexts[0].context.namespace = namespace;
  writeFileSync(kubeconfig, JSON.stringify(config));
  const asUser = (args: string[], stdin?: string) => run("kubectl", [`--kubeconfig=${kubeconfig}`, ...args], stdin);

  return {
    /** The path of the user's kubeconfig. */
    kubeconfig,
    /** The words of `command` are split at spaces. */
    kubectl: (command: string) => asUser(command.split(" ")),
    apply: (...items: readonly Manifest[]) =>
      asUser(["apply", "--server-side", "--filename=-"], JSON.stringify({ apiVersion: "v1", kind: "List", items })),
    postern: (args: readonly string[], options?: SpawnOptions) =>
      postern(args, { ...options, env: { KUBECONFIG: kubeconfig } }),
    stop: () => rmSync(folder, { recursive: true }),
  };
}

export type User = Awaited<ReturnType<typeof createUser>>;
