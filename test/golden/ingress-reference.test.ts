// Generates docs/ingress-annotations.md from the tables that the translator reads.
import { expect, test } from "vitest";
import type { Annotation, Support } from "../../internal/translator/ingress/annotations/definition.ts";
import { DIFFERENCES_FOR_ALL } from "../../internal/translator/ingress/annotations/differences.ts";
import { ANNOTATION_GROUPS, ANNOTATIONS } from "../../internal/translator/ingress/annotations/table.ts";
import { CONFIG_KEYS } from "../../internal/translator/ingress/config-map.ts";

const WORDS: Record<Support, string> = {
  served: "Served",
  differs: "Served with a difference",
  noEffect: "No effect",
  notServed: "Not served",
};

const row = (...cells: string[]) => `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;
const table = (head: string[], rows: string[]) => [row(...head), `|${"---|".repeat(head.length)}`, ...rows].join("\n");
const code = (text?: string) => (text ? `\`${text}\`` : "");

const supportOf = ({ support, guards }: Annotation) =>
  support === "notServed" && guards ? "Closes paths" : WORDS[support];

const annotationRow = ([name, entry]: [string, Annotation]) =>
  row(
    code(name),
    supportOf(entry),
    entry.becomes === "route" ? "A route" : code(entry.becomes),
    code(entry.configKey),
    entry.note ?? "",
  );

test("the reference of annotations is that of the table", async () => {
  const all: Annotation[] = Object.values(ANNOTATIONS);
  const counts = Object.entries(WORDS).map(([support, words]) =>
    row(words, String(all.filter((each) => each.support === support).length)),
  );
  const page = [
    "<!-- Generated from internal/translator/ingress by `make golden`. Do not edit. -->\n# Ingress annotations",
    "This page says how Postern serves each of ingress-nginx's annotations, without their prefix `nginx.ingress.kubernetes.io/`. [The guide](ingress-nginx.md) shows how to move.",
    table(["Support", "Annotations"], counts),
    "An annotation has no effect if it only tunes nginx itself. One that is not served is ignored with a warning, unless it may guard a path. It then [closes the path](ingress-nginx.md#closed-paths), and so does an invalid value of any annotation that guards.",
    "*Becomes* is the field of a [TrafficPolicy](trafficpolicy.md) that does the same for an HTTPRoute. *Default* is the key of the controller's ConfigMap that sets it for all Ingresses.",
    "## Differences for every Ingress",
    DIFFERENCES_FOR_ALL.map((text) => `- ${text}`).join("\n"),
    ...Object.entries(ANNOTATION_GROUPS).flatMap(([title, group]) => [
      `## ${title}`,
      table(
        ["Annotation", "Support", "Becomes", "Default", "Note"],
        Object.entries<Annotation>(group).map(annotationRow),
      ),
    ]),
    "## Other keys of the ConfigMap",
    "Postern ignores the keys that are not on this page.",
    table(
      ["Key", "Support", "Note"],
      Object.entries<Annotation>(CONFIG_KEYS).map(([name, entry]) =>
        row(code(name), supportOf(entry), entry.note ?? ""),
      ),
    ),
  ];
  await expect(`${page.join("\n\n")}\n`).toMatchFileSnapshot("../../docs/ingress-annotations.md");
});
