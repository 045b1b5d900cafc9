// Translates one path of an Ingress to rules of an HTTPRoute, with their settings. As in nginx, a redirect or a `return` answers
// before any access rule. A path that may be guarded by something that is not served is closed, and answers 503.
import type { HTTPRouteFilter, HTTPRouteMatch, HTTPRouteRule } from "../../../api/gateway/types.ts";
import * as is from "./annotations/parsers.ts";
import { allTo, canarySplits, type Split } from "./canary.ts";
import { type IngressContext, knownVariables, type ServiceRef, serviceRef } from "./context.ts";
import type { Draft, PolicySpec, Purpose } from "./drafts.ts";
import {
  admissionSettings,
  backendSettings,
  hostAccess,
  type LocationInputs,
  responseSettings,
} from "./location-policy.ts";
import { CLEANED_SLASHES, pathMatch, pathRewrite, plainMatch } from "./paths.ts";
import { controllerDefaultBackend, mirrorFilter } from "./policy/backends.ts";
import { fittingSchema } from "./policy/schema-check.ts";
import type { Location, ServerPart } from "./servers.ts";
import { readSnippet, redirect } from "./snippets/meaning.ts";

/** A draft that does not know its hostnames yet. */
export type HostlessDraft = Omit<Draft, "hostnames">;

type PathMatch = HTTPRouteMatch["path"];

/** Returns a draft of one rule that answers by itself. */
export function answering(path: PathMatch, policy: PolicySpec, purpose: Purpose): HostlessDraft {
  return { rules: [{ matches: [{ path }] }], policy, purpose };
}

export function locationDrafts(context: IngressContext, part: ServerPart, location: Location): HostlessDraft[] {
  const { ingress, controller, values, findings } = context;
  const { server } = part;
  const closingsBefore = findings.closings;
  const path = pathMatch(context, location, server);
  if (!path) return [];

  const known = knownVariables(ingress.metadata, location.path, location.backend);
  const snippets = {
    own: readSnippet(values["configuration-snippet"] ?? "", known),
    ofServer: readSnippet(server.snippet ?? "", known),
  };
  const ownFault =
    snippets.own.locations.length > 0
      ? "has a location block, which Postern does not understand here."
      : snippets.own.fault;
  if (ownFault) findings.close("configuration-snippet", ownFault);
  // It may guard any path of the host. An operator who allows snippets lets each Ingress answer for its whole host anyway.
  const serverFault = snippets.ofServer.fault;
  if (serverFault && part.decides.includes("server-snippet")) findings.close("server-snippet", serverFault);
  else if (serverFault && !server.isSnippetWaived)
    findings.close("server-snippet", `of another Ingress for ${server.hostname || "any host"} is not understood.`);

  const draft = openDraft({ context, server, location, known, snippets }, path);
  const policy = fittingSchema(draft.policy, Object.keys(values), findings);
  const isClosed = ingress.isClosed || !!controller.closedBy || findings.closings > closingsBefore;
  const closed = answering(
    path,
    { respond: { statusCode: 503, ...(location.isUnmatched && { lastResort: true }) } },
    "closed",
  );
  return [isClosed ? closed : { ...draft, policy }, ...barePathRedirect(context, location)];
}

function openDraft(inputs: LocationInputs, path: PathMatch): HostlessDraft {
  const { context, location } = inputs;
  const { isUnmatched, backend } = location;
  const lastResort = isUnmatched ? { lastResort: true } : {};
  const always = { ...hostAccess(inputs), ...responseSettings(inputs) };
  const respond = fixedResponse(inputs);
  if (respond)
    return answering(path, { ...always, respond: { ...respond, ...lastResort } }, isUnmatched ? "unmatched" : "paths");

  const admitted = { ...always, ...admissionSettings(inputs) };
  const { namespace } = context.ingress.metadata;
  const main = backend
    ? serviceRef(context, { namespace, name: backend.service }, backend.port)
    : controllerDefaultBackend(context);
  if (main) return forwarding(inputs, path, main, admitted);
  if (!backend) return answering(path, { ...admitted, respond: { statusCode: 404, ...lastResort } }, "unmatched");
  context.findings.skip(
    `Service ${backend.service} does not exist or has no port named ${backend.port}, so the path ${location.path} answers 503.`,
  );
  // A rule with no backend answers as one with a missing backend does.
  return answering(path, admitted, "paths");
}

function fixedResponse({ context: { values, findings }, known, snippets }: LocationInputs): PolicySpec["respond"] {
  const name = values["temporal-redirect"] ? "temporal-redirect" : "permanent-redirect";
  const url = values[name];
  const ofSnippet = snippets.ofServer.respond ?? snippets.own.respond;
  if (ofSnippet || !url) return ofSnippet;
  const respond = redirect(values[`${name}-code`] ?? (name === "temporal-redirect" ? 302 : 301), url, known);
  if (!respond) findings.close(name, "has a variable that Postern lacks.");
  return respond;
}

function forwarding(inputs: LocationInputs, path: PathMatch, main: ServiceRef, admitted: PolicySpec): HostlessDraft {
  const { context, location } = inputs;
  const rewrite = pathRewrite(context, location, path);
  // What such a pattern excludes, it must exclude however the slashes are written.
  const excludes = path.type === "RegularExpression" && /\[\^|\(\?!/.test(path.value);
  const rewriting = { ...(excludes && CLEANED_SLASHES), ...rewrite.policy };
  if (rewrite.filter?.requestRedirect) {
    const rules = [{ matches: [{ path }], filters: [rewrite.filter] }];
    return { rules, policy: { ...hostAccess(inputs), ...responseSettings(inputs), ...rewriting }, purpose: "paths" };
  }

  const { backendHost, ...settings } = backendSettings(inputs);
  // The standard's filter takes only a plain hostname.
  const hostname =
    backendHost && !backendHost.startsWith("*") && is.hostname.parse(backendHost) === backendHost
      ? backendHost
      : undefined;
  const urlRewrite = { ...(hostname && { hostname }), ...rewrite.filter?.urlRewrite };
  const mirror = mirrorFilter(context);
  const filters: HTTPRouteFilter[] = [
    ...(Object.keys(urlRewrite).length > 0 ? [{ type: "URLRewrite", urlRewrite } as const] : []),
    ...(mirror ? [mirror] : []),
  ];

  const { canary } = location;
  const canaryRef =
    canary && serviceRef(context, { namespace: canary.namespace, name: canary.backend.service }, canary.backend.port);
  const splits = canary && canaryRef ? canarySplits(canary.values, main, canaryRef) : [allTo(main)];
  const policy: PolicySpec = {
    ...admitted,
    // A canary with no endpoints is skipped.
    ...(canaryRef && { fallback: { backendRef: main } }),
    ...settings,
    ...(backendHost && !hostname && { backendHost }),
    ...rewriting,
  };
  return { rules: splits.map((split) => ruleOf(path, filters, split)), policy, purpose: "paths" };
}

function ruleOf(path: PathMatch, filters: HTTPRouteFilter[], { headers, backendRefs }: Split): HTTPRouteRule {
  return {
    matches: [{ path, ...(headers.length > 0 && { headers: [...headers] }) }],
    ...(filters.length > 0 && { filters }),
    backendRefs: [...backendRefs],
  };
}

/** nginx answers `/docs` with a redirect if a path `/docs/` is all that it has. */
function barePathRedirect(context: IngressContext, { path, redirectsBarePath }: Location): HostlessDraft[] {
  const bare = redirectsBarePath && plainMatch("Exact", path.slice(0, -1), context);
  if (!bare) return [];
  const requestRedirect = {
    path: { type: "ReplaceFullPath", replaceFullPath: `${bare.value}/` },
    statusCode: 301,
  } as const;
  return [
    {
      rules: [{ matches: [{ path: bare }], filters: [{ type: "RequestRedirect", requestRedirect }] }],
      policy: {},
      purpose: "redirects",
    },
  ];
}
