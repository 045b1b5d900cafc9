// File mode's admission against a real API server's, on the Gateway API's own examples.
import { readdirSync, readFileSync } from "node:fs";
import { afterAll, beforeAll, expect, test } from "vitest";
import { formatField } from "../../internal/object/field.ts";
import { Budget } from "../../internal/provider/files/budget.ts";
import { entriesOf } from "../../internal/provider/files/entries.ts";
import { splitDocuments } from "../../internal/provider/files/yaml.ts";
import { type ApiServer, startApiServer } from "../support/api-server.ts";
import { gatewayApi } from "../support/tools.ts";

/** The server gets each document's text, so that kubectl's reading of the YAML is compared too. */
function manifestsIn(folder: string) {
  return readdirSync(gatewayApi(folder), { recursive: true, encoding: "utf8" })
    .filter((file) => file.endsWith(".yaml"))
    .flatMap((file) =>
      splitDocuments(readFileSync(gatewayApi(folder, file), "utf8")).flatMap((text, index) =>
        entriesOf(text, () => undefined, new Budget()).map((entry) => ({ name: `${file} #${index}`, text, ...entry })),
      ),
    );
}

const valid = manifestsIn("examples");
const invalid = manifestsIn("hack/invalid-examples");

let server: ApiServer;

beforeAll(async () => {
  server = await startApiServer({ crds: "experimental" });
  const namespaces = new Set(
    [...valid, ...invalid].map(({ json }) => JSON.parse(json!).metadata.namespace ?? "default"),
  );
  await server.apply([...namespaces].map((name) => ({ apiVersion: "v1", kind: "Namespace", metadata: { name } })));
});

afterAll(() => server?.stop());

function dryRun(command: string[], text: string): Promise<string> {
  return server.kubectl([...command, "--dry-run=server", "--validate=strict", "--output=json", "--filename=-"], text);
}

test("the examples are there", () => {
  expect(valid.length).toBeGreaterThan(100);
  expect(invalid.length).toBeGreaterThan(30);
});

test.concurrent.for(valid)("$name is admitted with the same spec", async ({ text, admission }, { expect }) => {
  // Applied, because the Namespaces among them already exist.
  const theirs = JSON.parse(await dryRun(["apply", "--server-side"], text));
  expect(admission.problems).toEqual([]);
  expect(admission.object?.metadata.name).toBe(theirs.metadata.name);
  expect(admission.object?.metadata.namespace).toBe(theirs.metadata.namespace);
  // A Namespace's spec holds only the server's own finalizer.
  if (theirs.kind !== "Namespace") expect(admission.object?.spec).toEqual(theirs.spec);
});

test.concurrent.for(invalid)("$name is refused for the same fields", async ({ text, admission }, { expect }) => {
  const refusal = await dryRun(["create"], text).then(
    () => "admitted",
    (error: Error) => error.message,
  );
  expect(admission.problems).not.toEqual([]);
  for (const { field } of admission.problems) expect(refusal).toContain(` ${formatField(field)}: `);
});
