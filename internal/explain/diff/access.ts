// How the access rules that one request must pass differ between the sides.
import type { IpRule } from "../../ir/checkpoint.ts";
import type { AddressRange } from "../../ir/clients.ts";
import { keyIn } from "../../ir/gateway.ts";
import { checksOf, type ExternalAuth, type HttpRule } from "../../ir/http.ts";
import { verdictsOn } from "../checks.ts";
import { tcpProxyOf } from "../outcomes.ts";
import { within } from "../../translator/address-ranges.ts";
import type { Trace } from "../trace.ts";
import { describeDifference, differences } from "./fields.ts";
import type { Both } from "./search.ts";
import type { Meeting, Side } from "./side.ts";

/** In the order in which they are reported. What has "changed" may have become weaker. */
export const ACCESS_CHANGES = ["lost", "changed", "closed", "gained"] as const;

export interface AccessFinding {
  readonly change: (typeof ACCESS_CHANGES)[number];
  /** As in "jwt of TrafficPolicy default/staff". */
  readonly check: string;
  readonly details: readonly string[];
}

interface Guard {
  readonly kind: string;
  readonly source?: string;
  /** Undefined if it cannot be used, which closes the rule. */
  readonly value: unknown;
  readonly isExempt?: boolean;
}

export function accessFindings(sides: Both<Side>, [before, after]: Both<Trace | undefined>): AccessFinding[] {
  const wasServed = isServed(sides[0], before);
  if (!after || !isServed(sides[1], after)) {
    const rule = sides[1].ruleOf(after);
    const action = after?.branches[0]?.rule.action;
    const isRefused = !action || (action.type === "respond" && !action.why);
    return wasServed && rule && isRefused
      ? [{ change: "closed", check: "the rule cannot be served", details: [] }]
      : [];
  }
  const [olds, news] = [before ? guardsOf(sides[0], before) : [], guardsOf(sides[1], after)];
  const [had, has] = [olds.filter(({ isExempt }) => !isExempt), news.filter(({ isExempt }) => !isExempt)];
  const broken = has.filter(({ value }) => value === undefined);
  if (broken.length > 0) {
    const isNews = wasServed && had.every(({ value }) => value !== undefined);
    return isNews
      ? broken.map((each) => ({ change: "closed", check: `${describeGuard(each)} cannot be used`, details: [] }))
      : [];
  }

  const exemption = (guard: Guard, others: readonly Guard[], text: string): string[] =>
    others.some((each) => each.isExempt && describeGuard(each) === describeGuard(guard)) ? [text] : [];
  const findings: AccessFinding[] = [];
  // What only moves to another policy is the same check. Of the rest, those of one kind are taken for one that changed.
  const likenesses: ((a: Guard, b: Guard) => boolean)[] = [
    (a, b) => differences(a.value, b.value).length === 0,
    (a, b) => a.source === b.source,
    () => true,
  ];
  for (const isLike of likenesses) {
    for (const old of had.slice()) {
      const fresh = has.find((each) => each.kind === old.kind && isLike(old, each));
      if (!fresh) continue;
      had.splice(had.indexOf(old), 1);
      has.splice(has.indexOf(fresh), 1);
      findings.push(...changeOf(old, fresh));
    }
  }
  const known = new Set([...olds, ...news].map(({ kind }) => kind));
  for (const each of guardsElsewhere(sides, before, after).filter(({ kind }) => !known.has(kind)))
    findings.push({
      change: "lost",
      check: describeGuard(each),
      details: ["The rule had it wherever it was served before."],
    });
  for (const each of had)
    findings.push({
      change: "lost",
      check: describeGuard(each),
      details: exemption(each, news, "The path becomes exempt."),
    });
  for (const each of has)
    findings.push({
      change: "gained",
      check: describeGuard(each),
      details: exemption(each, olds, "The path was exempt."),
    });
  return findings.filter(({ change }) => wasServed || change !== "gained");
}

/** A rule with no hostname is met on every host, and asked about on each. */
const COMMON_GUARDS = new WeakMap<readonly Meeting[], Guard[]>();

/** A rule that comes to another Gateway or hostname can leave its protection behind, and no one request shows that. */
function guardsElsewhere([old, fresh]: Both<Side>, before: Trace | undefined, after: Trace): Guard[] {
  if (old.ruleOf(before) === fresh.ruleOf(after)) return [];
  const meetings = old.meetingsWith(fresh.identityOf(after));
  const known = COMMON_GUARDS.get(meetings);
  if (known) return known;
  const [first = [], ...rest] = meetings.map((each) => guardsOf(old, each));
  const common = first.filter(({ kind }) => rest.every((others) => others.some((each) => each.kind === kind)));
  COMMON_GUARDS.set(meetings, common);
  return common;
}

function describeGuard({ kind, source }: Guard): string {
  return source ? `${kind} of ${source}` : kind;
}

function changeOf(old: Guard, fresh: Guard): AccessFinding[] {
  const check = describeGuard(fresh);
  if (old.value === undefined) return [{ change: "changed", check, details: ["It was closed, and can now be used."] }];
  const details = differences(old.value, fresh.value, fresh.kind).map(describeDifference);
  if (details.length === 0) return [];
  if (old.kind !== "ip") return [{ change: "changed", check, details }];
  const [a, b] = [old.value as IpRule, fresh.value as IpRule];
  if (admitsMore(a, b)) return [{ change: "lost", check: `part of ${check}`, details }];
  return admitsMore(b, a) ? [{ change: "gained", check: `a narrower ${check}`, details }] : [];
}

/** It errs towards yes, as for a range that two of the other's cover between them. */
function admitsMore(old: IpRule, fresh: IpRule): boolean {
  const cover = (wide: readonly AddressRange[], narrow: readonly AddressRange[]): boolean =>
    narrow.every(({ address, length }) =>
      within(
        wide.filter((each) => each.length <= length),
        address,
      ),
    );
  return !cover(fresh.deny, old.deny) || (!!old.allow && !(fresh.allow && cover(old.allow, fresh.allow)));
}

/** Whether there is anything behind the checks. */
function isServed({ world }: Side, trace: Trace | undefined): boolean {
  if (!trace || trace.answer) return false;
  if (trace.chain?.type !== "http") return !!tcpProxyOf(world, trace)?.shares.some(({ backend }) => backend);
  return trace.branches.some(
    ({ rule: { action, match } }) =>
      !match.insecure && (action.type !== "respond" || (action.why === "fixed" && !turnsAway(action))),
  );
}

/** A fixed 403 or 404 is how a path is blocked. */
function turnsAway(action: HttpRule["action"]): boolean {
  return action.type === "respond" && action.why === "fixed" && action.status >= 400 && action.status < 500;
}

function guardsOf(side: Side, trace: Meeting | Trace): Guard[] {
  const { world } = side;
  const {
    listener: { gateway },
    chain,
    host,
    branches,
  } = trace;
  const validation = chain?.tls?.clientValidation;
  const ofConnection: Guard[] = [
    ...(validation?.required ? [{ kind: "client certificate", value: { pem: validation.bundle.pems.join("") } }] : []),
    ...(tcpProxyOf(world, trace)?.ipRules ?? []).map((value) => ({ kind: "ip", value })),
  ];
  const rule = branches[0]?.rule;
  if (!host || !rule) return ofConnection;

  const checks = checksOf(rule, host);
  const exempting =
    checks.length > 0 && "request" in trace
      ? verdictsOn(world, trace).filter(({ check }) => check === "exemptPaths")
      : [];
  const ofPolicies = checks.flatMap(({ name, policy, kinds }) => {
    const source = `TrafficPolicy ${policy}`;
    const checkpoint = world.ir.checkpoints.get(keyIn(gateway, name));
    const isExempt = exempting.some((each) => each.source === source);
    return kinds.map((kind) => ({
      kind,
      source,
      isExempt,
      value: checkpoint?.[kind] && side.resolved(gateway, checkpoint[kind]),
    }));
  });
  // Where backends have filters of their own, only what they all ask for keeps a request out.
  const isEverywhere = (auth: ExternalAuth): boolean =>
    branches.every((each) => each.rule.auth?.some((other) => differences(auth, other).length === 0));
  const external = [...(host.auth ?? []), ...(rule.auth ?? []).filter(isEverywhere)].map((each) =>
    side.resolved(gateway, each),
  );
  return [
    ...ofConnection,
    ...ofPolicies,
    ...(turnsAway(rule.action) ? [{ kind: "fixed refusal", value: {} }] : []),
    ...external.map((value) => ({ kind: "ExternalAuth", source: value.backend, value })),
  ];
}
