// Puts the result of `postern explain` into words, as sections such as Listener, Rule, Checks and Result. The terminal
// and the dashboard both show these.
import { STATUS_CODES } from "node:http";
import { describePrintedOrigin } from "../../ir/printed.ts";
import type { PresentedCertificate } from "./certificate.ts";
import type { Explanation } from "./explain.ts";
import type { Outcome } from "./outcomes.ts";
import type { Answer } from "./reception.ts";
import type { Line, Section } from "./sections.ts";
import type { Setting } from "./settings.ts";

export type { Section };

const MAX_ENDPOINTS_SHOWN = 4;

const CHECK_TONES = { passes: "good", refuses: "bad", depends: "warning" } as const;

/**
 * Returns the sections that are not empty. If a check refuses the request, "Result" has that refusal, and "Otherwise"
 * what would have happened had it passed.
 */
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
    causes = [],
    checks,
    outcomes,
    settings,
    nearMisses,
    moreNearMisses,
  } = explanation;
  const refusal = checks.find(({ result }) => result === "refuses");
  const outcomeSection = outcomes.flatMap((outcome) => outcomeLines(outcome, outcomes.length > 1));
  const sections: Record<string, readonly Line[] | undefined> = {
    Request: [{ text: request }],
    Listener: gateway ? [{ text: listenerText(gateway, listener) }] : undefined,
    Certificate: certificate && certificateLines(certificate),
    Rule: rule && [
      { text: describePrintedOrigin(rule) },
      ...details(
        rule.match,
        readAs &&
          `A backend could read the request as one for ${describePrintedOrigin(readAs)}, so that rule's checks apply too.`,
      ),
    ],
    Policies: policies.flatMap((policy) => [{ text: `TrafficPolicy ${policy}` }, ...details(missingTargets?.[policy])]),
    "Caused by": causes.map(({ effect, source, names }) => ({ text: `${effect}: ${names.join(", ")} of ${source}` })),
    Checks: checks.flatMap(({ source, check, result, detail }) => [
      { text: `${source}: ${check}`, tone: CHECK_TONES[result] },
      ...details(detail),
    ]),
    Result: refusal ? [{ text: `${statusText(refusal.status)}, from ${refusal.source}`, tone: "bad" }] : outcomeSection,
    Otherwise: refusal && outcomeSection,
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

/** Returns a line of detail for each text that is given. */
function details(...texts: readonly (string | undefined)[]): Line[] {
  return texts.flatMap((text) => (text ? { text, tone: "detail" } : []));
}

function listenerText(gateway: string, listener: Explanation["listener"]): string {
  if (!listener) return `Gateway ${gateway}`;
  // A ListenerSet's name does not say which Gateway it belongs to.
  const ofGateway = listener.kind === "Gateway" ? "" : ` of Gateway ${gateway}`;
  return `${describePrintedOrigin(listener)}, port ${listener.port}${ofGateway}`;
}

function certificateLines({ secret, names, expiresAt, coversHost }: PresentedCertificate): Line[] {
  const warnings = [
    ...(coversHost ? [] : ["It is not for this hostname."]),
    ...(Date.parse(expiresAt) < Date.now() ? ["It has expired."] : []),
  ];
  return [
    {
      text: `Secret ${secret}, for ${names.join(", ") || "other names"}, until ${expiresAt.slice(0, 10)}`,
      tone: warnings.length > 0 ? "warning" : undefined,
    },
    ...details(...warnings),
  ];
}

/** Returns text such as "404 Not Found". */
function statusText(status: Answer["status"] | undefined): string {
  if (status === "withheld") return "Not this namespace's";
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
    const tone = typeof status === "string" || status >= 400 ? "bad" : "good";
    const forBackend = to ? `, for ${to}` : "";
    return [
      { text: share + statusText(status) + (location ? `, to ${location}` : forBackend), tone },
      ...details(reason),
    ];
  }
  const { endpoints = [] } = backend ?? {};
  const more = endpoints.length > MAX_ENDPOINTS_SHOWN ? ` and ${endpoints.length - MAX_ENDPOINTS_SHOWN} more` : "";
  return [
    { text: `${share}${to}`, tone: "good" },
    ...details(
      endpoints.length > 0 ? `at ${endpoints.slice(0, MAX_ENDPOINTS_SHOWN).join(", ")}${more}` : undefined,
      forwarded && `as ${forwarded.path} with Host ${forwarded.host}`,
      ...(forwarded?.headers ?? []),
    ),
  ];
}
