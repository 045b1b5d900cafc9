// Puts the result of `postern diff` into words: as chapters of paragraphs for a terminal, and as Markdown for a comment
// on a pull request.
import { printable, printableLine, replaceUnsafe } from "../../text/escape.ts";
import type { Question } from "../explain/request.ts";
import type { Diff, Extent, Routing } from "./result.ts";

/** One change. */
interface Paragraph {
  readonly headline: string;
  readonly tone?: "bad" | "warning" | "good";
  readonly lines: readonly string[];
}

/** The changes of one kind. */
export interface Chapter {
  readonly title: string;
  readonly paragraphs: readonly Paragraph[];
}

const MAX_NAMED = 3;
const TONES = { lost: "bad", changed: "warning", closed: "warning", gained: "good" } as const;

/** Returns only the chapters that have something to say. */
export function chaptersOf({ access, refused, routing, settings, drains, pods, doubts }: Diff): Chapter[] {
  const chapters: Chapter[] = [
    {
      title: "Access rules",
      paragraphs: access.map((entry) => ({
        headline: `${entry.change.toUpperCase()}: ${entry.check}`,
        tone: TONES[entry.change],
        lines: [...entry.details, ...row("for", entry.rules), ...extentLines(entry)],
      })),
    },
    {
      title: "New problems",
      paragraphs: refused.map(({ object, message }) => ({ headline: object, tone: "bad", lines: [message] })),
    },
    {
      title: "Requests that go elsewhere",
      paragraphs: routing.map((entry) => {
        const { before, after, rules } = entry;
        const headline = after.rule ?? before.rule ?? `Gateway ${entry.gateway}`;
        const routingLines = (label: string, { rule, result }: Routing): string[] =>
          labelled(label, [...result, ...(rule && rule !== headline ? [`by ${rule}`] : [])]);
        const others = rules.filter((rule) => rule !== before.rule && rule !== after.rule);
        return {
          headline,
          lines: [
            ...routingLines("was", before),
            ...routingLines("now", after),
            ...row("also", others),
            ...extentLines(entry),
          ],
        };
      }),
    },
    {
      title: "Other changes",
      paragraphs: settings.map(({ change, of }) => ({ headline: change, lines: row("of", of) })),
    },
    {
      title: "Connections that drain",
      paragraphs: drains.map(({ gateway, port, listeners, reason }) => ({
        headline: `Gateway ${gateway}, ${port}`,
        tone: "warning",
        lines: [reason, ...row("of", listeners)],
      })),
    },
    {
      title: "Pods",
      paragraphs: pods.map(({ gateway, change, fields }) => ({
        headline: `Those of Gateway ${gateway} are ${change}`,
        tone: change === "created" ? undefined : "warning",
        lines: row("for", fields),
      })),
    },
    {
      title: "Not settled",
      paragraphs: doubts.map(({ message, hosts }) => ({ headline: message, tone: "warning", lines: row("on", hosts) })),
    },
  ];
  return chapters.filter(({ paragraphs }) => paragraphs.length > 0);
}

/** Returns the closing sentences, which say what is known not to happen. */
export function reassurance(diff: Diff): string {
  const { access, routing, drains, pods, doubts } = diff;
  if (chaptersOf(diff).length === 0) return "No difference.";
  const isSure = doubts.length === 0;
  const arePodsKept = pods.every(({ change }) => change === "created");
  return [
    isSure && routing.length === 0 && "No request goes elsewhere.",
    isSure && !weakensAccess({ access, doubts }) && "No access rule is lost.",
    arePodsKept && drains.length === 0 && "No connection drains.",
    arePodsKept && "No pod restarts.",
  ]
    .filter(Boolean)
    .join(" ");
}

/**
 * Whether the change may weaken access. A changed access rule counts, and so does a doubt (a place where the diff may
 * be incomplete), since only a person can judge those.
 */
export function weakensAccess({ access, doubts }: Pick<Diff, "access" | "doubts">): boolean {
  return doubts.length > 0 || access.some(({ change }) => change === "lost" || change === "changed");
}

/** Returns the lines that say on which hosts a change shows, and give a `postern explain` command that shows it. */
function extentLines({ hosts, example }: Extent): string[] {
  return [
    ...row("on", hosts),
    ...labelled("try", [`postern explain ${argumentsOf(example).map(shellQuoted).join(" ")}`]),
  ];
}

/** Returns the arguments with which `postern explain` asks this question. */
function argumentsOf({ url, method, headers = [], gateway }: Question): string[] {
  return [
    url,
    ...(method ? ["-X", method] : []),
    ...headers.flatMap((header) => ["-H", header]),
    ...(gateway ? ["--gateway", gateway] : []),
  ];
}

/**
 * Quotes a word for a shell. One that is unsafe to print goes in `$'...'`,
 * the only quotes in which escapes keep its meaning.
 */
function shellQuoted(word: string): string {
  if (/^[\w./:%@+-]+$/.test(word)) return word;
  if (printable(word) === word) return `'${word.replaceAll("'", String.raw`'\''`)}'`;
  const inOctal = (char: string): string =>
    Array.from(Buffer.from(char), (byte) => `\\${byte.toString(8).padStart(3, "0")}`).join("");
  return `$'${replaceUnsafe(word.replace(/[\\']/g, "\\$&"), inOctal)}'`;
}

/** Lists the first few names under a label, and counts the rest. */
function row(label: string, names: readonly string[]): string[] {
  const more = names.length - MAX_NAMED;
  return labelled(label, more > 1 ? [...names.slice(0, MAX_NAMED), `and ${more} more`] : names);
}

function labelled(label: string, lines: readonly string[]): string[] {
  return lines.map((line, index) => (index === 0 ? label : "").padEnd(5) + line);
}

/** GitHub takes 65,536 characters in a comment, and there are seven chapters. */
const MAX_CHAPTER_LENGTH = 9000;

/** Returns the lines of a comment. */
export function markdownOf(diff: Diff): string[] {
  return [...chaptersOf(diff).flatMap((chapter) => markdownBlock(chapter, MAX_CHAPTER_LENGTH)), reassurance(diff)];
}

/** Users' text stands only in a code block, whose fence is longer than any in it, so it is never markup or a mention. */
export function markdownBlock({ title, paragraphs }: Chapter, maxLength = Infinity): string[] {
  let length = 0;
  const shown = paragraphs
    .map(({ headline, lines }) => [headline, ...lines.map((line) => `  ${line}`)].map(printableLine).join("\n"))
    .filter((text) => {
      length += text.length + 2;
      return length < maxLength;
    });
  const body = shown.join("\n\n");
  // One backtick more than the longest run in the body, and at least three.
  const fence = "`".repeat(Math.max(2, ...(body.match(/`+/g) ?? []).map((run) => run.length)) + 1);
  const more = paragraphs.length - shown.length;
  return [
    `### ${title} (${paragraphs.length})`,
    "",
    `${fence}text`,
    ...body.split("\n"),
    fence,
    "",
    ...(more > 0 ? [`And ${more} more.`, ""] : []),
  ];
}
