// These snapshots are the published files: `make golden` rewrites them, and a difference fails.
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { customResourceDefinition, DEFINITIONS } from "./definitions.ts";

interface Described {
  description?: string;
  type?: string;
  enum?: string[];
  properties?: Record<string, Described>;
  items?: Described;
}

function rows({ properties = {} }: Described, path: string): string[] {
  return Object.entries(properties).flatMap(([name, field]) => {
    const type = field.enum?.join(", ") ?? field.type ?? "integer or string";
    return [
      `| \`${path}${name}\` | ${type} | ${field.description} |`,
      ...rows(field, `${path}${name}.`),
      ...rows(field.items ?? {}, `${path}${name}[].`),
    ];
  });
}

test.each(DEFINITIONS)("the CRD and the reference of $kind are those of its definition", async (definition) => {
  const crd = stringify(JSON.parse(JSON.stringify(customResourceDefinition(definition))), { lineWidth: 0 });
  await expect(`# Generated from api/v1alpha1 by \`make golden\`. Do not edit.\n${crd}`).toMatchFileSnapshot(
    `../../deploy/chart/crds/${definition.plural}.yaml`,
  );
  // A plain `kubectl apply` copies the object into an annotation, which holds 256 KiB. Half of that leaves room for escapes.
  expect(crd.length).toBeLessThan(128 * 1024);

  const spec = definition.schema["properties"].spec as Described;
  const table = ["| Field of `spec` | Type | Meaning |", "|---|---|---|", ...rows(spec, "")].join("\n");
  expect(table).not.toContain("undefined");
  await expect(
    `<!-- Generated from api/v1alpha1 by \`make golden\`. Do not edit. -->\n# ${definition.kind}\n\n${spec.description}\n\n${table}\n`,
  ).toMatchFileSnapshot(`../../docs/${definition.kind.toLowerCase()}.md`);
});
