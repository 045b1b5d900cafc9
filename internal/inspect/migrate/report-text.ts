// Puts the report of `postern migrate` into words, for a terminal or as Markdown.
import { groupBy } from "../../collection/group-by.ts";
import { keyOf } from "../../object/ref.ts";
import { type Chapter, markdownBlock } from "../diff/text.ts";
import type { Report, Totals, Verdict } from "./report.ts";

const COLUMNS = ["Namespace", "Same", "Different", "Not served"];

/** Returns what needs attention, and last the Ingresses that need none. */
export function reportChapters({ ingresses, controller, differences }: Report): Chapter[] {
  const withVerdict = (wanted: Verdict, tone: "bad" | "warning" | "good"): Chapter["paragraphs"] =>
    ingresses
      .filter(({ verdict }) => verdict === wanted)
      .map((ingress) => ({
        headline: `Ingress ${keyOf(ingress)}`,
        tone,
        lines: ingress.remarks.map(({ message }) => message),
      }));
  const chapters: Chapter[] = [
    {
      title: "The controller's settings",
      paragraphs: Array.from(
        groupBy(controller, ({ object }) => object),
        ([headline, remarks]) => ({
          headline,
          tone: remarks.some(({ severity }) => severity === "error") ? "bad" : "warning",
          lines: remarks.map(({ message }) => message),
        }),
      ),
    },
    { title: "Not served, wholly or in part", paragraphs: withVerdict("notServed", "bad") },
    { title: "Served differently", paragraphs: withVerdict("different", "warning") },
    { title: "Served the same", paragraphs: withVerdict("same", "good") },
    { title: "Different for every Ingress", paragraphs: differences.map((headline) => ({ headline, lines: [] })) },
  ];
  return chapters.filter(({ paragraphs }) => paragraphs.length > 0);
}

function totalsCells({ namespaces, totals }: Report): string[][] {
  const row = (title: string, { same, different, notServed }: Totals): string[] => [
    title,
    ...[same, different, notServed].map(String),
  ];
  return [COLUMNS, ...namespaces.map((each) => row(each.namespace, each)), row("Total", totals)];
}

/** Returns the totals by namespace, in columns. */
export function totalsLines(report: Report): string[] {
  const cells = totalsCells(report);
  const width = Math.max(...cells.map(([title = ""]) => title.length));
  return cells.map(
    ([title = "", ...counts]) => title.padEnd(width) + counts.map((count) => count.padStart(12)).join(""),
  );
}

/** Users' text stands only in code blocks. A namespace's name has nothing that is markup. */
export function reportMarkdown(report: Report): string[] {
  const [head, ...rows] = totalsCells(report).map((cells) => `| ${cells.join(" | ")} |`);
  return [
    "## Ingresses on Postern",
    "",
    head ?? "",
    "|---|--:|--:|--:|",
    ...rows,
    "",
    ...reportChapters(report).flatMap((chapter) => markdownBlock(chapter)),
  ];
}
