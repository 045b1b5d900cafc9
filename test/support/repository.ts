// A repository of files in a temporary folder, and `postern check` on it, in this process.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { stringify } from "yaml";
import { check, type CheckOptions } from "../../internal/command/check.ts";
import { describeFinding } from "../../internal/inspect/check/finding.ts";

/** Each file's text, or its one document, or its documents. */
export type Files = Record<string, string | object | object[]>;

export const OPTIONS = { acceptClasses: "oldest", posternNamespace: "postern-system", cluster: false } as const;

/** Returns the folder, which is removed after the test. */
export function writeRepository(files: Files): string {
  const root = mkdtempSync(join(tmpdir(), "postern-repository-"));
  onTestFinished(() => rmSync(root, { recursive: true }));
  for (const [name, content] of Object.entries({ ".git/HEAD": "", ...files })) {
    const documents = (): string[] => [content].flat().map((each) => stringify(each, { aliasDuplicateObjects: false }));
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), typeof content === "string" ? content : documents().join("---\n"));
  }
  return root;
}

/** Returns each finding as "file: severity: text", and the lines that say what was checked. `paths` are within the repository. */
export async function checkRepository(
  files: Files,
  { paths = ["."], kustomize, ...options }: Partial<CheckOptions> & { paths?: string[] } = {},
): Promise<{ findings: string[]; coverage: string }> {
  const root = writeRepository(files);
  const within = (path: string): string => join(root, path);
  const result = await check(paths.map(within), { ...OPTIONS, ...options, kustomize: kustomize?.map(within) });
  const shorten = (text: string): string => text.replaceAll(`${root}/`, "");
  return {
    findings: result.findings.map((each) => shorten(`${each.file ?? ""}: ${each.severity}: ${describeFinding(each)}`)),
    coverage: shorten(result.coverage.join("\n")),
  };
}

const API = "gateway.networking.k8s.io/v1";

/** An object with no namespace, unless the name is NAMESPACE/NAME. */
export function object(
  apiVersion: string,
  kind: string,
  key: string,
  rest: object = {},
  metadata: object = {},
): object {
  const [name, namespace] = key.split("/").reverse();
  return { apiVersion, kind, metadata: { name, namespace, ...metadata }, ...rest };
}

/** A Gateway with one listener, named web, which takes routes from every namespace. */
export function gateway(key = "main", listener: object = {}, spec: object = {}): object {
  const listeners = [
    { name: "web", protocol: "HTTP", port: 80, allowedRoutes: { namespaces: { from: "All" } }, ...listener },
  ];
  return object(API, "Gateway", key, { spec: { gatewayClassName: "postern", listeners, ...spec } });
}

export function service(key: string, port: unknown = 80): object {
  return object("v1", "Service", key, { spec: { ports: [{ port }] } });
}

export function route(key: string, backend: string, spec: object = {}, metadata: object = {}): object {
  const rules = [{ backendRefs: [{ name: backend, port: 80 }] }];
  const hostnames = [`${key.replace("/", ".")}.test`];
  return object(
    API,
    "HTTPRoute",
    key,
    { spec: { parentRefs: [{ name: "main" }], hostnames, rules, ...spec } },
    metadata,
  );
}
