// What is wrong with some files: what an API server would refuse, what Postern would, and what is probably not meant.
import { unreachableRules } from "../explain/unreachable.ts";
import { partsOf, ruleIndex, valuesIn, type World } from "../explain/world.ts";
import type { FileReport } from "../provider/files/inventory.ts";
import type { FieldPath, Mistake } from "../provider/files/mistake.ts";
import { Provider } from "../provider/provider.ts";
import { describeExpiry, type Note, notesNow } from "../status/summary.ts";
import { ANCESTOR_KIND_NAMES, compareText } from "../table/resources.ts";
import { assumeGateways } from "./assumed-gateways.ts";
import { credentialsInClear } from "./plain-http.ts";
import type { Installation } from "./upgrade/step.ts";
import { awaitsUpgradeStep, REVISION, upgradeSteps } from "./upgrade/upgrade.ts";
import { refusedSpellings } from "./refused-spellings.ts";

export interface Finding extends Partial<Omit<Mistake, "message" | "leavesOpen">>, Pick<Mistake, "message"> {
  readonly severity: "error" | "warning";
}

export interface Checked extends Installation {
  readonly provider: Provider;
  readonly report: FileReport;
}

/** Files cannot tell of these: endpoints come with pods, and nothing asks an issuer. */
const UNKNOWABLE = ["NoEndpoints", "Pending"];
const WARNINGS = ["TargetNotFound", "OpenRuleTakesRequests", "TooManyRulesToCompare", "NewerRuleIsKeptOut"];
const EXPIRY_WARNING_DAYS = 30;
const DAY_MS = 86_400_000;

/** The cluster that the files are applied over. */
export interface Cluster {
  readonly before: Checked;
  /** Of the Postern that runs there. */
  readonly revision: number;
  /** There are no files, so it is the cluster's own objects that are checked. */
  readonly isSubject: boolean;
}

/** Of a cluster's objects that are not in the files, it reports only what the files or an upgrade would change. */
export function findingsOf(checked: Checked, now: number, cluster?: Cluster): Finding[] {
  const { provider, table, ir, report } = checked;
  const about = (
    kind: string,
    key: string,
    severity: Finding["severity"],
    message: string,
    field = fieldIn(checked, kind, key, message),
  ): Finding[] => {
    const place = report.locate(kind, key, field);
    return place || cluster?.isSubject ? [{ severity, ...place, object: `${kind} ${key}`, message }] : [];
  };
  const known = new Set(cluster && problemsIn(cluster.before).map((each) => JSON.stringify(each)));
  const problems = (): Finding[] =>
    problemsIn(checked).flatMap((note): Finding[] => {
      const { kind, key, reason, problem } = note;
      const object = `${kind} ${key}`;
      const severity = WARNINGS.includes(reason) ? "warning" : "error";
      if (!cluster || cluster.isSubject || report.locate(kind, key))
        return partsOf(problem).flatMap((part) => about(kind, key, severity, part));
      if (!known.has(JSON.stringify(note)))
        return [{ severity, object, message: `Once the files are applied: ${problem}` }];
      const isOfUpgrade = cluster.revision < REVISION || awaitsUpgradeStep(checked, kind, key);
      return isOfUpgrade ? [{ severity: "warning", object, message: `With this version: ${problem}` }] : [];
    });

  // An application's files seldom hold their Gateway. Without any, a parent that is missing is no typo.
  const assumed = provider.allGateways.size === 0 && !cluster?.isSubject ? assumeGateways(provider) : [];
  table.gateways.graph.flush();
  const findings: Finding[] = [
    ...report.mistakes.map(({ leavesOpen: _, ...mistake }) => ({ severity: "error" as const, ...mistake })),
    ...problems(),
    ...unreachableRules(checked).flatMap(({ origin: { kind, object, section }, reason }) => {
      const index = ruleIndex(table, { kind, object, section });
      return about(kind, object, "warning", `spec.rules[${index}] can never match: ${reason}.`);
    }),
    ...refusedSpellings(checked).flatMap(({ origin, message }) =>
      about(origin.kind, origin.object, "warning", message),
    ),
    ...withoutTarget(checked).flatMap(({ kind, key }) =>
      about(kind, key, "warning", "Its spec.targetRefs name nothing that a Gateway of Postern's uses. Correct them."),
    ),
    // An assumed Gateway's protocol is made up.
    ...(assumed.length > 0 ? [] : credentialsInClear(checked)).flatMap(({ policy, routes, message }) => {
      const ofPolicy = about("TrafficPolicy", policy, "warning", message);
      if (ofPolicy.length > 0) return ofPolicy;
      const inherited = `In TrafficPolicy ${policy}, ${message}`;
      return routes.flatMap(({ kind, object }) => about(kind, object, "warning", inherited, ["spec", "parentRefs"]));
    }),
    ...valuesIn(ir.certificates).flatMap(({ gateway, secret, expiresAt }) => {
      if (expiresAt - now >= EXPIRY_WARNING_DAYS * DAY_MS) return [];
      const when = describeExpiry(expiresAt, now);
      return report.locate("Secret", secret)
        ? about("Secret", secret, "warning", `Its certificate ${when}. Renew it.`)
        : about("Gateway", gateway, "warning", `The certificate in Secret ${secret} ${when}. Renew it.`);
    }),
    ...(cluster ? upgradeSteps(checked, cluster.revision) : []).map(({ kind, key, message }) => ({
      severity: "warning" as const,
      ...report.locate(kind, key),
      object: `${kind} ${key}`,
      message: `Before you upgrade: ${message}`,
    })),
    ...[...assumed, ...(cluster?.isSubject ? [] : report.hints)].map((message) => ({
      severity: "warning" as const,
      message,
    })),
  ];
  return [...new Map(findings.map((each) => [JSON.stringify(each), each])).values()].sort(
    (a, b) =>
      compareText(a.file ?? "", b.file ?? "") ||
      (a.line ?? 0) - (b.line ?? 0) ||
      (cluster?.isSubject ? compareText(a.object ?? "", b.object ?? "") : 0),
  );
}

function problemsIn({ provider, ir, statuses }: Checked): Extract<Note, { problem: string }>[] {
  return notesNow(provider, ir, statuses, true).flatMap((note) =>
    "problem" in note && !UNKNOWABLE.includes(note.reason) ? note : [],
  );
}

/** The API gives such a policy no status at all. */
function withoutTarget({ statuses }: World): { kind: string; key: string }[] {
  return ANCESTOR_KIND_NAMES.filter((kind) => kind.endsWith("Policy")).flatMap((kind) =>
    [...statuses[kind].entries()].filter(([, { ancestors }]) => ancestors.length === 0).map(([key]) => ({ kind, key })),
  );
}

/** A message names its field first, if it has one. */
function fieldIn({ table }: World, kind: string, key: string, message: string): FieldPath {
  const [, listener, rest = message] = /^Listener (\S+): (.*)/s.exec(message) ?? [];
  const steps = (text = ""): FieldPath =>
    (text.match(/\w+/g) ?? []).map((step) => (/^\d+$/.test(step) ? Number(step) : step));
  if (listener) {
    const { listeners = [] } = (kind === "Gateway" ? table.gateways : table.listenerSets).get(key)?.spec ?? {};
    return [
      "spec",
      "listeners",
      listeners.findIndex(({ name }) => name === listener),
      ...steps(/^[a-z]\S*/.exec(rest)?.[0]),
    ];
  }
  const field = /\bspec(\.\w+|\[\d+\])+/.exec(message)?.[0];
  if (field) return steps(field);
  if (kind.endsWith("Route")) return /listener/i.test(message) ? ["spec", "parentRefs"] : [];
  return /sectionName|target/.test(message) ? ["spec", "targetRefs"] : [];
}
