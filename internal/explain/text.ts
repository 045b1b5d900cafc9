// An explanation for people. The terminal and the web page both show these sections.
import { STATUS_CODES } from "node:http";
import { describeOrigin } from "../ir/http.ts";
import type { Presented } from "./certificate.ts";
import type { Explanation } from "./explain.ts";
import type { Outcome } from "./outcomes.ts";
import type { Answer } from "./reception.ts";
import type { Line, Section } from "./sections.ts";
import type { Setting } from "./settings.ts";

export type { Line, Section };

const MOST_ENDPOINTS = 4;

export function sectionsOf(explanation: Explanation): Section[] {
  const {
    request,
    gateway,
    listener,
    certificate,
    rule,
    readAs,
    policies,
    missingTargets,
    checks,
    outcomes,
    settings,
    nearMisses,
    moreNearMisses,
  } = explanation;
  const refusal = checks.find(({ result }) => result === "refuses");
  const ends = outcomes.flatMap((outcome) => outcomeLines(outcome, outcomes.length > 1));
  const sections: Record<string, readonly Line[] | undefined> = {
    Request: [{ text: request }],
    Listener: gateway ? [{ text: listenerText(gateway, listener) }] : undefined,
    Certificate: certificate && certificateLines(certificate),
    Rule: rule && [
      { text: describeOrigin(rule) },
      ...details(
        rule.match,
        readAs &&
          `A backend could read the request as one for ${describeOrigin(readAs)}, so that rule's checks apply too.`,
      ),
    ],
    Policies: policies.flatMap((policy) => [{ text: `TrafficPolicy ${policy}` }, ...details(missingTargets?.[policy])]),
    Checks: checks.flatMap(({ source, check, result, detail }) => [
      { text: `${source}: ${check}`, tone: ({ passes: "good", refuses: "bad", depends: "warning" } as const)[result] },
      ...details(detail),
    ]),
    Result: refusal ? [{ text: `${statusText(refusal.status)}, from ${refusal.source}`, tone: "bad" }] : ends,
    Otherwise: refusal && ends,
    Settings: settings.filter(({ isDefault }) => !isDefault).map(settingLine),
    Defaults: settings.filter(({ isDefault }) => isDefault).map(settingLine),
    "Near misses": [
      ...nearMisses.flatMap(({ name, match, reason }) => [
        { text: match ? `${name}: ${match}` : name },
        ...details(reason),
      ]),
      ...(moreNearMisses > 0 ? [{ text: `and ${moreNearMisses} more` }] : []),
    ],
  };
  return Object.entries(sections).flatMap(([title, lines]) => (lines?.length ? { title, lines } : []));
}

function settingLine({ name, value }: Setting): Line {
  return { text: `${name}: ${value}` };
}

function details(...texts: readonly (string | undefined)[]): Line[] {
  return texts.flatMap((text) => (text ? { text, tone: "detail" } : []));
}

function listenerText(gateway: string, listener: Explanation["listener"]): string {
  if (!listener) return `Gateway ${gateway}`;
  return `${describeOrigin(listener)}, port ${listener.port}${listener.kind === "Gateway" ? "" : ` of Gateway ${gateway}`}`;
}

function certificateLines({ secret, names, expiresAt, coversHost }: Presented): Line[] {
  const faults = [
    ...(coversHost ? [] : ["It is not for this hostname."]),
    ...(Date.parse(expiresAt) < Date.now() ? ["It has expired."] : []),
  ];
  return [
    {
      text: `Secret ${secret}, for ${names.join(", ")}, until ${expiresAt.slice(0, 10)}`,
      tone: faults.length > 0 ? "warning" : undefined,
    },
    ...details(...faults),
  ];
}

export function statusText(status: Answer["status"] | undefined): string {
  return status === "closed" ? "Connection closed" : `${status} ${STATUS_CODES[status ?? 0] ?? ""}`.trim();
}

function outcomeLines(
  { percent, status, reason, location, backend, forwarded }: Outcome,
  isOneOfMany: boolean,
): Line[] {
  const share = isOneOfMany ? `${Number(percent.toPrecision(3))}%: ` : "";
  const to =
    backend && `${backend.name}${isOneOfMany ? `, weight ${backend.weight}` : ""}${backend.tls ? ", over TLS" : ""}`;
  if (status) {
    const tone = status === "closed" || status >= 400 ? "bad" : "good";
    return [
      { text: share + statusText(status) + (location ? `, to ${location}` : to ? `, for ${to}` : ""), tone },
      ...details(reason),
    ];
  }
  const { endpoints = [] } = backend ?? {};
  const more = endpoints.length > MOST_ENDPOINTS ? ` and ${endpoints.length - MOST_ENDPOINTS} more` : "";
  return [
    { text: `${share}${to}`, tone: "good" },
    ...details(
      `at ${endpoints.slice(0, MOST_ENDPOINTS).join(", ")}${more}`,
      forwarded && `as ${forwarded.path} with Host ${forwarded.host}`,
      ...(forwarded?.headers ?? []),
    ),
  ];
}
