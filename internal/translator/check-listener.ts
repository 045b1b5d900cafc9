// What can be told of one listener without looking at the others.
import type { OlderListenerTLS } from "../../api/gateway/older.ts";
import { BUNDLE_VERSION, type GatewayListener } from "../../api/gateway/types.ts";
import type { Collection } from "../collection/collection.ts";
import type { Read } from "../collection/derive.ts";
import { restricts } from "../ir/checkpoint.ts";
import type { ClientValidation } from "../ir/gateway.ts";
import { GATEWAY_GROUP } from "../table/resources.ts";
import type { BackendInputs } from "./backends.ts";
import { certifiedNamesWeight, tlsWeight } from "./budget/listener-weight.ts";
import { combine, Problem, unsupported } from "./conditions.ts";
import { ANY_HOST } from "./hostnames.ts";
import { type ListenerFilters, translateListenerFilters } from "./http/listener-filters.ts";
import { type Holder, narrowListener, type ParentListener, ROUTE_KINDS, terminatesTls } from "./listeners.ts";
import type { Layers } from "./policy/traffic/layers.ts";
import type { CheckedSecret, KeyPair } from "./tls/certificates.ts";
import { clientValidationOn, type FrontendTls } from "./tls/frontend.ts";
import { resolveCertificate } from "./tls/secrets.ts";

export interface CheckedListener extends ParentListener, Pick<ListenerFilters, "auth" | "backends"> {
  /** The keys of its usable Secrets. */
  readonly certificates: readonly string[];
  readonly clientValidation?: ClientValidation;
  /** What its TLS settings add to each of its filter chains, and what the names in its certificates add to it. */
  readonly tlsWeight: number;
  readonly namesWeight: number;
  /** It is refused for its namespace's budget, and takes no routes. */
  readonly isOverBudget?: boolean;
  readonly conflict?: Problem;
  readonly overlap?: Problem;
  /** Why it is not accepted. */
  readonly refusal?: Problem;
  readonly unresolved?: Problem;
}

export interface ListenerInputs extends BackendInputs {
  readonly secrets: Collection<CheckedSecret>;
  readonly policyLayers: Collection<Layers>;
  readonly frontends: Collection<FrontendTls>;
}

export function isServable(listener: CheckedListener): boolean {
  return !listener.refusal && (!terminatesTls(listener) || listener.certificates.length > 0);
}

export function checkListeners(inputs: ListenerInputs, read: Read, holder: Holder): CheckedListener[] {
  return holder.listeners.map((listener) => {
    const narrow = narrowListener(holder, listener);
    const resolved = terminatesTls(narrow) ? resolveCertificates(inputs, read, holder, listener) : [];
    const client =
      listener.protocol === "HTTPS"
        ? clientValidationOn(read.get(inputs.frontends, holder.gateway), listener.port)
        : undefined;
    const filters = translateListenerFilters(
      inputs,
      read,
      { kind: holder.kind, namespace: holder.metadata.namespace },
      listener,
    );
    const certificates = [...new Set(resolved.filter((each) => typeof each === "string"))];
    const pairs = certificates.map((key) => read.get(inputs.secrets, key) as KeyPair);
    return {
      ...narrow,
      auth: filters.auth,
      backends: filters.backends,
      certificates,
      clientValidation: client?.validation,
      tlsWeight: tlsWeight(pairs, client?.validation),
      namesWeight: narrow.protocol === "HTTPS" && narrow.hostname === ANY_HOST ? certifiedNamesWeight(pairs) : 0,
      refusal:
        findUnsupported(listener) ?? client?.refusal ?? filters.refusal ?? refuseEarlyFilters(holder, narrow, filters),
      unresolved: combine([
        ...checkRouteKinds(listener),
        ...resolved.filter((each) => each instanceof Problem),
        ...(client?.unresolved ?? []),
        ...filters.unresolved,
      ]),
    };
  });
}

/** A listener's filters come before access rules, so they would bring a tenant the requests that the Gateway keeps out. */
function refuseEarlyFilters(
  { metadata }: Holder,
  { policy }: ParentListener,
  { auth }: ListenerFilters,
): Problem | undefined {
  if (auth.length === 0) return undefined;
  const passed = policy?.guards.find(
    ({ check }) => restricts(check) && !check.policy.startsWith(`${metadata.namespace}/`),
  );
  return (
    passed &&
    unsupported(
      `filters.requests, which would run before the access rules of TrafficPolicy ${passed.check.policy},`,
      "Put the filter on the routes, or use a TrafficPolicy with forwardAuth.",
    )
  );
}

/** One bad reference does not spoil the others. */
function resolveCertificates(
  { table, secrets }: ListenerInputs,
  read: Read,
  { kind, metadata }: Holder,
  { tls }: GatewayListener,
): (string | Problem)[] {
  const reason = "InvalidCertificateRef";
  const from = { kind, namespace: metadata.namespace };
  const refs = tls?.certificateRefs ?? [];
  if (refs.length === 0)
    return [new Problem(reason, "A listener that terminates TLS needs a Secret in tls.certificateRefs. Add one.")];
  return refs.map((ref, index) =>
    resolveCertificate(table, secrets, read, from, ref, `tls.certificateRefs[${index}]`, reason),
  );
}

function findUnsupported({ protocol, tls }: GatewayListener): Problem | undefined {
  if (!ROUTE_KINDS.has(protocol)) {
    const served = [...ROUTE_KINDS.keys()].join(", ");
    return new Problem("UnsupportedProtocol", `Protocol ${protocol} is not supported. Use one of ${served}.`);
  }
  if ((tls as OlderListenerTLS | undefined)?.frontendValidation !== undefined) {
    return unsupported(
      "tls.frontendValidation, from an older Gateway API,",
      `Use the Gateway's spec.tls.frontend, which needs the CRDs of ${BUNDLE_VERSION}. Remove this listener until they are installed: they drop the field, and would let in clients with no certificate.`,
    );
  }
  return Object.keys(tls?.options ?? {}).length > 0 ? unsupported("tls.options") : undefined;
}

function checkRouteKinds({ protocol, allowedRoutes }: GatewayListener): Problem[] {
  return (allowedRoutes.kinds ?? [])
    .filter(({ group, kind }) => group !== GATEWAY_GROUP || !ROUTE_KINDS.get(protocol)?.includes(kind))
    .map(
      ({ group, kind }) =>
        new Problem(
          "InvalidRouteKinds",
          `${kind}.${group} cannot be served over ${protocol}. Remove it from allowedRoutes.kinds.`,
        ),
    );
}
