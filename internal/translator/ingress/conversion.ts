// Translates one whole Ingress, or the parts of a controller that belong to no Ingress, to drafts of routes and policies.
import type { Read } from "../../collection/derive.ts";
import { type Problem } from "../../object/problem.ts";
import { keyOf, type NamespacedName, type ObjectRef, refTo } from "../../object/ref.ts";
import type { ObjectMeta } from "../../table/resources.ts";
import type { ProvidedTable } from "../../table/table.ts";
import { allTo, headerPattern } from "./canary.ts";
import { type IngressContext, serviceRef } from "./context.ts";
import type { IngressController } from "./controller.ts";
import type { Draft, StreamDraft } from "./drafts.ts";
import { Findings, quoted } from "./findings.ts";
import { hostDrafts, passthrough } from "./host-drafts.ts";
import type { IngressHosts } from "./hosts.ts";
import { answering } from "./location-drafts.ts";
import type { ParsedIngress } from "./parsed-ingress.ts";
import { EVERY_PATH } from "./paths.ts";
import { controllerDefaultBackend } from "./policy/backends.ts";

/** What an Ingress, or a controller, comes to. */
export interface Conversion {
  /** The Ingress, or the controller's ProxyConfig. */
  readonly source: ObjectRef;
  /** The namespace, the name and the age that its objects get. */
  readonly metadata: ObjectMeta;
  readonly className: string;
  readonly drafts: readonly Draft[];
  readonly streams: readonly StreamDraft[];
  /** The Secrets that may have a certificate for each hostname. */
  readonly certificates: readonly CertificateChoice[];
  readonly problems: readonly Problem[];
  /** The Services that must be known in order to find the number of a port, and are not. */
  readonly missingServices: readonly NamespacedName[];
}

interface CertificateChoice {
  readonly hostname: string;
  readonly secretName: string;
  /** Whether the entry of `tls` lists the hostname. If none does, any of the Ingress's certificates that is valid for it is used. */
  readonly isListed: boolean;
}

export function convertIngress(
  table: ProvidedTable,
  read: Read,
  hosts: IngressHosts,
  controller: IngressController,
  ingress: ParsedIngress,
): Conversion {
  const { metadata, className } = ingress;
  const source = refTo("Ingress", metadata);
  const parts = hosts.partsOf(read, ingress);
  const findings = new Findings(source, ingress.waived);
  const missingServices = new Map<string, NamespacedName>();
  const context: IngressContext = {
    table,
    read,
    controller,
    ingress,
    values: { ...controller.annotations, ...ingress.values },
    findings,
    serviceBehind(hostname, path) {
      const isOwnHost = parts.some(({ server }) => server.hostname === hostname);
      const service = hosts.serviceBehind(read, controller, hostname, path, isOwnHost);
      // Any namespace can claim a host whose DNS points elsewhere, and would then stand in for that host's auth server.
      const isTrusted =
        isOwnHost || service?.namespace === metadata.namespace || controller.config["allow-cross-namespace-resources"];
      return isTrusted ? service : undefined;
    },
    noteMissingService: (service) => void missingServices.set(keyOf(service), service),
  };
  for (const problem of ingress.problems) findings.add(problem);
  if (controller.closedBy) findings.add(controller.closedBy);
  if (!ingress.isAllowed)
    findings.skip(
      "No HTTP or HTTPS listener of the Gateway takes routes from this namespace. Create the Gateway, or widen its allowedRoutes.",
    );
  if (ingress.values["canary-by-header-pattern"] && !headerPattern(ingress.values))
    findings.ignore("canary-by-header-pattern", "is not a pattern that RE2 can use. It is ignored.");

  const drafts: Draft[] = [];
  const streams: StreamDraft[] = [];
  const certificates: CertificateChoice[] = [];
  for (const part of parts) {
    for (const message of part.skipped) findings.skip(message);
    if (ingress.values.canary) continue;
    const wwwTwin = hosts.wwwTwin(read, className, part);
    const closingsBefore = findings.closings;
    streams.push(...passthrough(context, part));
    const hostContext =
      findings.closings > closingsBefore ? { ...context, ingress: { ...ingress, isClosed: true } } : context;
    drafts.push(...hostDrafts(hostContext, part, wwwTwin));
    const { hostname, aliases } = part.server;
    const names = hostname ? [hostname, ...aliases, ...(wwwTwin ? [wwwTwin] : [])] : [];
    const owned = names.filter((name) => !hosts.rights(read, controller).obstacle(metadata.namespace, name));
    certificates.push(...owned.flatMap((name) => certificateChoices(ingress, name)));
  }
  return {
    source,
    metadata,
    className,
    drafts,
    streams,
    certificates,
    problems: findings.problems,
    missingServices: [...missingServices.values()],
  };
}

function certificateChoices({ tls }: ParsedIngress, hostname: string): CertificateChoice[] {
  const listing = tls.find(({ hosts }) => hosts.includes(hostname));
  return (listing ? [listing] : tls).flatMap(({ secretName }) =>
    secretName ? { hostname, secretName, isListed: !!listing } : [],
  );
}

/** Returns the rules for hosts that no Ingress has, and the listeners for the maps of TCP and UDP services. */
export function convertController(table: ProvidedTable, read: Read, controller: IngressController): Conversion {
  const { spec, gateways } = controller;
  const source = refTo("ProxyConfig", controller.metadata);
  const missingServices: NamespacedName[] = [];
  const lookups = {
    table,
    read,
    controller,
    noteMissingService: (service: NamespacedName) => void missingServices.push(service),
  };
  const problems = [...controller.problems];

  const streams: StreamDraft[] = [];
  for (const [protocol, ref] of [
    ["TCP", spec.tcpServicesRef],
    ["UDP", spec.udpServicesRef],
  ] as const) {
    if (!ref) continue;
    const findings = new Findings(refTo("ConfigMap", ref), []);
    for (const [port, target] of Object.entries(read.get(table.configMapData, keyOf(ref)) ?? {})) {
      const [, namespace, name, servicePort = ""] =
        /^([a-z0-9-]{1,63})\/([a-z0-9-]{1,63}):([a-z0-9-]{1,15}):{0,2}$/.exec(target.trim()) ?? [];
      const isPort = /^[1-9]\d*$/.test(port) && Number(port) <= 65_535;
      const backend =
        namespace && name && isPort
          ? serviceRef(lookups, { namespace, name }, Number(servicePort) || servicePort)
          : undefined;
      if (namespace && backend)
        streams.push({
          protocol,
          port: Number(port),
          backend: { namespace, name: backend.name, port: backend.port },
          policy: {},
        });
      else
        findings.ignore(
          port,
          `is ${quoted(target)}, and is not served. Give NAMESPACE/SERVICE:PORT of a Service that exists, without PROXY.`,
        );
    }
    problems.push(...findings.problems);
  }

  const defaultBackend = controllerDefaultBackend(lookups);
  const unmatched = defaultBackend
    ? {
        rules: [{ matches: [{ path: EVERY_PATH }], backendRefs: [...allTo(defaultBackend).backendRefs] }],
        policy: {},
        purpose: "paths" as const,
      }
    : answering(EVERY_PATH, { respond: { statusCode: 404, lastResort: true } }, "unmatched");
  // Load balancers probe ingress-nginx there.
  const health = answering({ type: "Exact", value: "/healthz" }, { respond: { statusCode: 200 } }, "paths");
  const drafts = [health, unmatched].map((draft) => ({ ...draft, hostnames: [] }));
  // It counts as the newest, so that any route for the same path wins.
  const metadata = {
    ...controller.metadata,
    namespace: gateways[0]?.namespace ?? "",
    name: `${spec.className}@any-host`,
    createdAt: Number.MAX_SAFE_INTEGER,
  };
  return { source, metadata, className: spec.className, drafts, streams, certificates: [], problems, missingServices };
}
