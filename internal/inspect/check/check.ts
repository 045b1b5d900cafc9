// Decides what `postern check` reports about some manifest files, once they have been translated: what an API server
// would refuse, what Postern would, and what is probably not meant. Over a cluster, it also reports what applying the
// files, or upgrading Postern, would do to the cluster's other objects. A `Finding` is a problem as it is printed. A
// `ProblemNote` is a problem that an object's status reports.
import { uniqBy } from "es-toolkit";
import { Field } from "../../object/field.ts";
import { Problem, type Severity } from "../../object/problem.ts";
import { keyOf, type ObjectRef, titleOf } from "../../object/ref.ts";
import type { ForeignPolicy } from "../../provider/files/foreign-policy.ts";
import type { FileReport } from "../../provider/files/inventory.ts";
import type { Provider } from "../../provider/provider.ts";
import { compareText } from "../../table/resources.ts";
import { messageOf, notesNow, type ProblemNote } from "../summary/notes.ts";
import { rulesWithoutBackend } from "../summary/rules-without-backend.ts";
import { takenRequestNotes } from "../summary/taken-requests.ts";
import { uncoveredHostnameNotes } from "../summary/uncovered-hostnames.ts";
import { assumeGateways } from "./assumed-gateways.ts";
import { type Finding, findingFor, findingInFile } from "./finding.ts";
import { lostProtection } from "./lost-protection.ts";
import { refusedSpellings } from "./refused-spellings.ts";
import { problemsByField } from "./status-problems.ts";
import { restsOnUnknownField, type UnknownFields } from "./unknown-fields.ts";
import { unservedIngresses } from "./unserved-ingresses.ts";
import type { Installation } from "./upgrade/step.ts";
import { awaitsUpgradeStep, REVISION, upgradeSteps } from "./upgrade/upgrade.ts";
import {
  expiringCertificates,
  plainHttpWarnings,
  policiesWithoutTarget,
  proxyConfigsWithoutGateway,
  unreachableRuleWarnings,
} from "./warnings.ts";

/** Some files, as they have been read and translated. */
export interface Checked extends Installation {
  readonly provider: Provider;
  readonly report: FileReport;
  readonly unknownFields?: UnknownFields;
}

/** The cluster that the files are applied over, with `--cluster`. */
export interface Cluster {
  /** The cluster's objects, translated without the files. */
  readonly before: Checked;
  /** The `REVISION` of the Postern that runs there: how many releases with upgrade steps it includes. */
  readonly revision: number;
  /** Set if there are no files, so that it is the cluster's own objects that are checked. */
  readonly checksOwnObjects: boolean;
  /** Other controllers' policies in the cluster. */
  readonly foreignPolicies: readonly ForeignPolicy[];
}

/**
 * Problems with these reasons are not reported, since files cannot tell whether they are real: endpoints appear only
 * once pods run, and no OIDC issuer is asked for its discovery document.
 */
const UNKNOWABLE_REASONS = ["NoEndpoints", "Pending"];

/** Returns all that there is to report, in the order of files and lines. It may add Gateways to the provider. */
export function findingsOf(checked: Checked, now: number, cluster?: Cluster): Finding[] {
  const { provider, table, report, unknownFields = new Map() } = checked;
  const checksCluster = !!cluster?.checksOwnObjects;
  const isInFiles = (object: ObjectRef): boolean => !!report.locate(object.kind, keyOf(object));
  const isChecked = (object: ObjectRef): boolean => checksCluster || isInFiles(object);

  // An application's files seldom include their Gateway. If there is no Gateway at all, a missing parent is probably
  // not a typo, so Gateways are made up for the routes, and the flush translates again with them.
  const assumptions = provider.allGateways.size === 0 && !checksCluster ? assumeGateways(provider) : [];
  table.gateways.graph.flush();

  const earlierNotes = new Set(cluster && problemNotes(cluster.before).map(identityOf));
  const fromStatus = problemNotes(checked).flatMap((note) => {
    if (isChecked(note.ref)) return problemsByField(table, note);
    return cluster ? problemsOutsideFiles(checked, cluster, note, earlierNotes.has(identityOf(note))) : [];
  });
  const warnings = [
    ...unreachableRuleWarnings(checked),
    ...rulesWithoutBackend(checked),
    ...refusedSpellings(checked),
    ...policiesWithoutTarget(checked),
    // A made-up Gateway always has plain HTTP, and is not the only one, so these warnings would mean nothing.
    ...(assumptions.length > 0
      ? []
      : [...plainHttpWarnings(checked, isChecked), ...proxyConfigsWithoutGateway(checked)]),
    ...expiringCertificates(checked, now, isInFiles),
  ].filter(({ object }) => isChecked(object));
  const steps = (cluster ? upgradeSteps(checked, cluster.revision) : []).map((step) =>
    step.with({ message: `Before you upgrade: ${step.message}` }),
  );
  // The Ingresses of a cluster that no ProxyConfig asks for are another controller's.
  const hints = [...assumptions, ...(checksCluster ? [] : [...report.hints, ...unservedIngresses(checked, isInFiles)])];

  const lost = lostProtection(checked, cluster?.foreignPolicies).filter(
    ({ location, targets }) => location ?? targets.some(isChecked),
  );

  const findings: Finding[] = [
    ...report.problems.map(findingInFile),
    ...[...fromStatus, ...warnings, ...steps]
      .filter((problem) => !restsOnUnknownField(problem, unknownFields, table))
      .map((problem) => findingFor(report, problem)),
    ...lost.map(({ problem, location }) => findingFor(report, problem, location)),
    ...hints.map((message): Finding => ({ severity: "warning", message })),
  ];
  return inOrder(findings, /* byObject */ checksCluster);
}

/** Drops the findings that repeat another, and sorts the rest by file and line. */
export function inOrder(findings: readonly Finding[], byObject = false): Finding[] {
  return uniqBy(findings, (finding) => JSON.stringify(finding)).sort(
    (a, b) =>
      compareText(a.file ?? "", b.file ?? "") ||
      (a.line ?? 0) - (b.line ?? 0) ||
      (byObject ? compareText(a.object ?? "", b.object ?? "") : 0),
  );
}

/**
 * Decides whether to report a problem of an object that is only in the cluster. It is reported if the files cause it,
 * or if it may come from an upgrade. `existedBefore` says that the object had the problem
 * before the files were applied.
 */
function problemsOutsideFiles(
  checked: Checked,
  cluster: Cluster,
  note: ProblemNote,
  existedBefore: boolean,
): Problem[] {
  const reportAs = (opening: string, severity: Severity): Problem[] => [
    new Problem(Field.of(note.ref), note.problem.reason, `${opening}: ${messageOf(note)}`, severity),
  ];
  if (!existedBefore) return reportAs("Once the files are applied", note.problem.severity);
  const mayBeOfUpgrade = cluster.revision < REVISION || awaitsUpgradeStep(checked, note.ref);
  return mayBeOfUpgrade ? reportAs("With this version", "warning") : [];
}

function problemNotes(checked: Checked): ProblemNote[] {
  const inFiles = true;
  return [
    ...notesNow(checked.provider, checked, inFiles),
    ...takenRequestNotes(checked),
    ...uncoveredHostnameNotes(checked),
  ]
    .filter((note) => "problem" in note)
    .filter(({ problem }) => !UNKNOWABLE_REASONS.includes(problem.reason));
}

/** Returns a text that is equal for the same problem before and after a change. */
function identityOf(note: ProblemNote): string {
  return JSON.stringify([titleOf(note.ref), note.problem.reason, messageOf(note)]);
}
