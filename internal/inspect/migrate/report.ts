// Answers `postern migrate --report`: for each Ingress, whether Postern serves it as ingress-nginx does.
import { countBy, uniqBy } from "es-toolkit";
import { groupBy } from "../../collection/group-by.ts";
import { partsOf, type Problem } from "../../object/problem.ts";
import { keyOf, type NamespacedName, titleOf } from "../../object/ref.ts";
import { NGINX_PREFIX } from "../../table/ingress.ts";
import { compareText } from "../../table/resources.ts";
import { DIFFERENCES_FOR_ALL } from "../../translator/ingress/annotations/differences.ts";
import { NOT_SERVED } from "../../translator/ingress/findings.ts";
import type { IngressStage } from "../../translator/ingress/stage.ts";
import { type Snapshot, valuesIn } from "../snapshot.ts";

/** `notServed` means that some or all of its paths answer with an error, or are left out. */
export type Verdict = "same" | "different" | "notServed";

export type Totals = Readonly<Record<Verdict, number>>;

interface Remark {
  /** `error` if it keeps a path from being served. */
  readonly severity: Problem["severity"];
  readonly reason: string;
  /** The annotation that it is about, without its prefix. */
  readonly annotation?: string;
  readonly message: string;
}

/** What `-o json` prints. docs/commands.md describes the same fields for users. */
export interface Report {
  readonly totals: Totals;
  readonly namespaces: readonly ({ readonly namespace: string } & Totals)[];
  /** What differs for every Ingress. */
  readonly differences: readonly string[];
  /** What there is to say of the controller's ConfigMaps. */
  readonly controller: readonly ({ readonly object: string } & Remark)[];
  readonly ingresses: readonly (NamespacedName & { readonly verdict: Verdict; readonly remarks: readonly Remark[] })[];
}

export function buildReport(
  { served }: IngressStage,
  { statuses }: Snapshot,
  isWanted: (ingress: NamespacedName) => boolean = () => true,
): Report {
  const all = valuesIn(served).sort((a, b) => compareText(keyOf(a.metadata), keyOf(b.metadata)));
  const ingresses = all
    .filter(({ source, metadata }) => source.kind === "Ingress" && isWanted(metadata))
    .map(({ metadata: { namespace, name }, problems }) => {
      const ofStatus = statuses.Ingress.get(keyOf({ namespace, name }))?.problems ?? [];
      const remarks = uniqBy([...ofStatus, ...problems].flatMap(partsOf).map(remarkOf), ({ message }) => message);
      return { namespace, name, verdict: verdictOf(remarks), remarks };
    });
  return {
    totals: totalsOf(ingresses),
    namespaces: Array.from(
      groupBy(ingresses, ({ namespace }) => namespace),
      ([namespace, some]) => ({ namespace, ...totalsOf(some) }),
    ),
    differences: DIFFERENCES_FOR_ALL,
    controller: all
      .filter(({ source }) => source.kind !== "Ingress")
      .flatMap(({ problems }) =>
        problems.map((problem) => ({ object: titleOf(problem.object), ...remarkOf(problem) })),
      ),
    ingresses,
  };
}

function remarkOf({ severity, reason, field, message }: Problem): Remark {
  const last = String(field.at(-1));
  return {
    severity,
    reason,
    ...(last.startsWith(NGINX_PREFIX) && { annotation: last.slice(NGINX_PREFIX.length) }),
    message,
  };
}

function verdictOf(remarks: readonly Remark[]): Verdict {
  // A remark that is about no annotation, and is not an error, is about a path or a rule that is left out.
  const isLeftOut = ({ reason, annotation }: Remark): boolean => reason === NOT_SERVED && !annotation;
  if (remarks.some((remark) => remark.severity === "error" || isLeftOut(remark))) return "notServed";
  return remarks.length > 0 ? "different" : "same";
}

function totalsOf(ingresses: readonly { readonly verdict: Verdict }[]): Totals {
  const { same = 0, different = 0, notServed = 0 }: Partial<Totals> = countBy(ingresses, ({ verdict }) => verdict);
  return { same, different, notServed };
}
