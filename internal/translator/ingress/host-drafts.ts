// Translates one Ingress's part of a host: its paths, and the annotations that add rules or listeners to the whole host.
import { keyOf } from "../../object/ref.ts";
import { type IngressContext, knownVariables, serviceRef } from "./context.ts";
import { type Draft, type StreamDraft, withoutUndefined } from "./drafts.ts";
import { answering, type HostlessDraft, locationDrafts } from "./location-drafts.ts";
import { EVERY_PATH, hostCondition, paddedTo } from "./paths.ts";
import { ipList } from "./policy/access.ts";
import { fittingSchema } from "./policy/schema-check.ts";
import type { ServerPart } from "./servers.ts";
import { readSnippet, redirect } from "./snippets/meaning.ts";

/** `wwwTwin` is the same hostname with or without `www.`, if no Ingress has that. */
export function hostDrafts(context: IngressContext, part: ServerPart, wwwTwin: string | undefined): Draft[] {
  const { hostname, aliases } = part.server;
  const drafts = [
    ...snippetLocations(context, part),
    ...appRoot(context, part),
    ...part.locations.flatMap((location) => locationDrafts(context, part, location)),
  ];
  const condition = hostCondition(hostname);
  const forHost = drafts.map((draft): Draft => {
    if (condition.length === 0) return { ...draft, hostnames: hostname ? [hostname, ...aliases] : [] };
    const rules = draft.rules.map((rule) => ({
      ...rule,
      matches: rule.matches?.map((match) => ({ ...match, headers: [...condition, ...(match.headers ?? [])] })),
    }));
    return { ...draft, rules, hostnames: [hostname] };
  });
  const forAliases =
    condition.length > 0 && aliases.length > 0 ? drafts.map((draft) => ({ ...draft, hostnames: aliases })) : [];
  if (!wwwTwin) return [...forHost, ...forAliases];

  const statusCode = Number(context.controller.config["http-redirect-code"] ?? 308);
  const respond = { statusCode, location: `{Scheme}://${hostname}{URI}`, dropTrailingSlash: true };
  return [...forHost, ...forAliases, { ...answering(EVERY_PATH, { respond }, "redirects"), hostnames: [wwwTwin] }];
}

function appRoot({ values, findings }: IngressContext, { decides }: ServerPart): HostlessDraft[] {
  if (!decides.includes("app-root") || values["app-root"] === "/") return [];
  const respond = redirect(302, values["app-root"] ?? "/", new Map());
  if (!respond) findings.ignore("app-root", "has a variable that Postern lacks. It is ignored.");
  const policy = fittingSchema(withoutUndefined({ respond }), ["app-root"], findings);
  return policy.respond ? [answering({ type: "Exact", value: "/" }, policy, "redirects")] : [];
}

/** The `location` blocks of a server-snippet. They come before all of the host's patterns and prefixes. */
function snippetLocations({ ingress, findings }: IngressContext, { server, longestPath }: ServerPart): HostlessDraft[] {
  if (longestPath === undefined) return [];
  const { locations } = readSnippet(server.snippet ?? "", knownVariables(ingress.metadata));
  const longestPattern = server.usesPatterns ? longestPath + "(?i)(?:).*".length + 1 : 0;
  return locations.map(({ pattern, respond }) => {
    const policy = fittingSchema({ respond }, ["server-snippet"], findings);
    // If the answer cannot be given, the location must still keep requests from the paths below it.
    const path = { type: "RegularExpression", value: paddedTo(longestPattern, pattern) } as const;
    return policy.respond
      ? answering(path, policy, "snippet")
      : answering(path, { respond: { statusCode: 503 } }, "closed");
  });
}

/** The annotations that need to read a request, which a connection that is passed through does not allow. */
const READING_REQUESTS = [
  "auth-type",
  "auth-url",
  "auth-tls-secret",
  "configuration-snippet",
  "server-snippet",
] as const;

/** With `ssl-passthrough`, the host's TLS connections go to the backend of its path `/`. */
export function passthrough(context: IngressContext, { server, locations }: ServerPart): StreamDraft[] {
  const { table, read, ingress, controller, values, findings } = context;
  if (!values["ssl-passthrough"] || controller.spec.sslPassthrough === false) return [];
  const root = locations.find(({ path }) => path === "/")?.backend;
  const { namespace } = ingress.metadata;
  const backend =
    root && server.hostname ? serviceRef(context, { namespace, name: root.service }, root.port) : undefined;
  if (!backend) {
    findings.ignore("ssl-passthrough", "needs a host with the path / in the same Ingress. It is ignored.");
    return [];
  }
  const applying = values["enable-global-auth"] === false ? ingress.values : values;
  const unenforced = READING_REQUESTS.find((name) => applying[name]);
  const isClosed =
    !!unenforced &&
    findings.close(
      "ssl-passthrough",
      `would let connections past ${unenforced}, as it does in ingress-nginx. Remove either.`,
    );
  if (isClosed || ingress.isClosed || controller.closedBy) return [];

  const listeners = controller.gateways.flatMap(
    (gateway) => read.get(table.gateways, keyOf(gateway))?.spec.listeners ?? [],
  );
  const port = listeners.find(({ protocol }) => protocol === "HTTPS")?.port ?? 443;
  const policy = withoutUndefined({ ip: ipList(context) });
  return [
    {
      protocol: "TLS",
      port,
      hostname: server.hostname,
      backend: { namespace, name: backend.name, port: backend.port },
      policy,
    },
  ];
}
