// Answers `postern explain` for a tenant, who may see only one namespace (scope.ts).
import type { Steps } from "../../collection/slices.ts";
import type { PresentedCertificate } from "../explain/certificate.ts";
import { type Explanation, explaining } from "../explain/explain.ts";
import type { Outcome } from "../explain/outcomes.ts";
import { BadQuestion, parseQuestion, type Question } from "../explain/request.ts";
import type { Subject } from "../overview/build.ts";
import { parseReceivedKey, parseReceivedTitleKey } from "../received-key.ts";
import { valuesIn } from "../snapshot.ts";
import { OwnRules } from "./own-rules.ts";
import { Scope } from "./scope.ts";
import { tenantView } from "./view.ts";

/** Explains a request in full if a route of the namespace takes it. Otherwise it says so, and lists that namespace's near misses. */
export function* explainingForTenant(subject: Subject, namespace: string, question: Question): Steps<Explanation[]> {
  const { server } = parseQuestion(question);
  const scope = new Scope(namespace, subject.table);
  const rules = new OwnRules(subject, scope);
  const view = tenantView(subject, scope, rules);
  if (valuesIn(view.table.gateways).length === 0)
    throw new BadQuestion(`no route or ListenerSet of namespace ${namespace} names a Gateway that allows it`);

  const explanations = yield* explaining({ ...view, ir: subject.ir }, question, {
    view,
    visibleTrace: (trace) => rules.visibleTrace(trace),
    whyNoListener: `No route of namespace ${namespace} takes this request.`,
  });
  return explanations.map((explanation) => ({
    ...explanation,
    certificate: explanation.certificate && visibleCertificate(scope, explanation.certificate, server),
    outcomes: explanation.outcomes.map((outcome) => visibleOutcome(scope, outcome)),
  }));
}

/** A Gateway's certificate may be for other tenants' hostnames too, so only the names that cover the request are shown. */
function visibleCertificate(
  scope: Scope,
  certificate: PresentedCertificate,
  server: string,
): PresentedCertificate | undefined {
  const secret = parseReceivedKey(certificate.secret);
  if (scope.owns(secret)) return certificate;
  if (!scope.reliesOn(secret.namespace)) return undefined;
  const covering = [server, server.replace(/^[^.]+/, "*")];
  return { ...certificate, names: certificate.names.filter((name) => covering.includes(name)) };
}

/** A ReferenceGrant lets a route name another namespace's backend, but not see its addresses. */
function visibleOutcome(scope: Scope, outcome: Outcome): Outcome {
  const { backend } = outcome;
  if (!backend || backend.objects?.every((title) => scope.ownsKey(parseReceivedTitleKey(title)))) return outcome;
  return { ...outcome, backend: { ...backend, endpoints: [] } };
}
