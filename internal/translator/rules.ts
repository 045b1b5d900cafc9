// What the rules of every route kind share: they name backends, fall under policies, and close if they cannot be served.
import type { Read } from "../collection/derive.ts";
import type { Backend } from "../ir/backend.ts";
import type { Origin } from "../ir/http.ts";
import { type BackendInputs, type BackendRef, refusedTls, resolveBackend } from "./backends.ts";
import { Problem } from "./conditions.ts";
import { headersTrustedBy, type TrustedHeader } from "./http/identity-headers.ts";
import { tuned } from "./policy/traffic/backends.ts";
import { type Stack, vouchedUnder } from "./policy/traffic/stack.ts";

export interface RouteKind<SpecRule, Rule> {
  readonly name: string;
  /** What it speaks to a backend, unless the Service's port says otherwise. */
  readonly protocol: Backend["protocol"];
  translateRule(rule: SpecRule, context: RuleContext): Rule[];
  /** What stands in for a rule that cannot be served, so that its requests do not fall to a more open one. */
  closeRule(rule: SpecRule, context: RuleContext): Rule[];
  /** The headers in which the rule's checks tell its backends who the client is. */
  identityHeaders?(rule: SpecRule, policy: Stack | undefined): string[];
  /** Takes what either of the two gave. */
  applyPolicy(rules: Rule[], policy: Stack, context: RuleContext): Rule[];
}

export interface RulePlace {
  readonly origin: Origin;
  /** Where the rule is in its route, such as `spec.rules[2]`. */
  readonly field: string;
  readonly policy?: Stack;
}

/** How a rule reaches the rest of the world, and reports what is wrong with it. */
export interface RuleContext extends RulePlace {
  /** Undefined if the reference is invalid, which then shows in ResolvedRefs. */
  readonly backend: (
    ref: BackendRef,
    field: string,
    protocol?: Backend["protocol"],
    adapt?: (backend: Backend) => Backend,
  ) => Backend | undefined;
  /** The same for one of the rule's own backendRefs, to which its policy applies. */
  readonly destination: (ref: BackendRef, field: string, adapt?: (backend: Backend) => Backend) => Backend | undefined;
  /** Adds a backend of the rule's own making. */
  use(backend: Backend): void;
  unresolved(problem: Problem): void;
  /** The rule cannot be served as it is written. What `translateRule` returns is replaced by `closeRule`. */
  refuse(problem: Problem): void;
}

export interface RuleFindings {
  readonly refusals: readonly Problem[];
  readonly unresolved: readonly Problem[];
  readonly policy?: Stack;
}

export interface TranslatedRule<Rule> extends RuleFindings {
  readonly rules: readonly Rule[];
  readonly backends: readonly Backend[];
  readonly trustedHeaders: readonly TrustedHeader[];
}

export function isValid(rules: readonly RuleFindings[]): boolean {
  return rules.length === 0 || rules.some(({ refusals }) => refusals.length === 0);
}

export function translateRule<SpecRule, Rule>(
  inputs: BackendInputs,
  read: Read,
  kind: RouteKind<SpecRule, Rule>,
  rule: SpecRule,
  place: RulePlace,
): TranslatedRule<Rule> {
  const { origin, policy } = place;
  const from = { kind: origin.kind, namespace: origin.object.split("/")[0] as string };
  const backends: Backend[] = [];
  const refusals = policy?.refusal ? [policy.refusal] : [];
  const unresolved: Problem[] = [];
  function take(result: Backend | Problem, field: string, adapt = (each: Backend) => each): Backend | undefined {
    if (result instanceof Problem) return void unresolved.push(result);
    // It stays a backend, though one that gets no traffic, so that its policy's status has this Gateway to report to.
    if (result.tls === "refused") unresolved.push(refusedTls(field));
    backends.push(adapt(result));
    return backends.at(-1);
  }
  const context: RuleContext = {
    ...place,
    backend: (ref, field, protocol = kind.protocol, adapt) =>
      take(resolveBackend(inputs, read, { ...from, protocol }, ref, field), field, adapt),
    destination(ref, field, adapt) {
      const referrer = { ...from, protocol: kind.protocol, unverifiedTls: policy?.settings.unverifiedTLS };
      const result = resolveBackend(inputs, read, referrer, ref, field);
      return take(policy && !(result instanceof Problem) ? tuned(result, policy.settings) : result, field, adapt);
    },
    use: (backend) => void backends.push(backend),
    unresolved: (problem) => void unresolved.push(problem),
    refuse: (problem) => void refusals.push(problem),
  };

  let rules = kind.translateRule(rule, context);
  // A backend goes on trusting these while the rule is refused.
  const trustedHeaders = backends.flatMap(({ protocol, target }) =>
    headersTrustedBy(
      [target],
      protocol.startsWith("auth") ? vouchedUnder(policy) : (kind.identityHeaders?.(rule, policy) ?? []),
    ),
  );
  if (refusals.length > 0) {
    rules = kind.closeRule(rule, context);
    backends.length = 0;
  }
  if (policy) rules = kind.applyPolicy(rules, policy, context);
  return { rules, backends, trustedHeaders, refusals, unresolved, policy };
}
