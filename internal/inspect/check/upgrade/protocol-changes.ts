// Upgrade steps from the first release for what the proxies newly speak or pass on, where a working setup could depend
// on their not doing so. Each function finds the routes that one change concerns, and revision-1.ts lists them all. An
// upgrade step is a warning of `postern check --cluster`, and each function's comment states the change.
import { checksOf, type HttpRule, type VirtualHost } from "../../../ir/http.ts";
import { keyIn } from "../../../ir/keys.ts";
import type { Problem } from "../../../object/problem.ts";
import { type Installation, rulesIn, stepForRule } from "./step.ts";

/** Returns a step for the route of each rule for which `messageFor` gives a message. */
function stepsForRules(
  installation: Installation,
  messageFor: (rule: HttpRule, host: VirtualHost) => string | undefined,
): Problem[] {
  return rulesIn(installation).flatMap(({ host, rule }) => {
    const message = messageFor(rule, host);
    return message ? stepForRule(rule, message) : [];
  });
}

/** More values of a Service's `appProtocol` now mean HTTP/2. */
export function http2ByAppProtocol(installation: Installation): Problem[] {
  const { ir, table } = installation;
  return stepsForRules(installation, ({ origin, action }, { gateway }) => {
    if (origin.kind !== "HTTPRoute" || action.type !== "forward") return undefined;
    // `shares` are the rule's weighted backends.
    for (const share of action.shares) {
      const backend = ir.backends.get(keyIn(gateway, share.backend ?? ""));
      if (backend?.protocol !== "h2c" || backend.target.type !== "service") continue;
      const { service, portName } = backend.target;
      const appProtocol = table.services.get(service)?.ports.find(({ name }) => name === portName)?.appProtocol;
      if (appProtocol && appProtocol !== "kubernetes.io/h2c")
        return `Service ${service} has the appProtocol ${appProtocol}, so it will get HTTP/2. If it speaks only HTTP/1.1, remove its appProtocol.`;
    }
    return undefined;
  });
}

/** A GRPCRoute now serves gRPC-Web, to any origin unless its rules say otherwise. */
export function grpcOpenToPages(installation: Installation): Problem[] {
  // A rule with access checks from a TrafficPolicy, or with an ExternalAuth filter (`auth`), is not open to anyone.
  return stepsForRules(installation, (rule, host) =>
    rule.match.grpcWeb && rule.cors?.origins.includes("*") && checksOf(rule, host).length === 0 && !rule.auth
      ? "Any web page will be able to call it with gRPC-Web, from wherever its visitor is. If only the network protects it, give it an IP list, or set Access-Control-Allow-Origin on its rules."
      : undefined,
  );
}

/** The proxy no longer answers `Expect: 100-continue` by itself. */
export function noEarlyContinue(installation: Installation): Problem[] {
  return stepsForRules(installation, ({ auth = [] }, host) =>
    [...(host.auth ?? []), ...auth].some(({ maxBodyBytes }) => maxBodyBytes)
      ? "Its ExternalAuth filter waits for the body, and a client that sends Expect: 100-continue will get no 100 before that. If its clients wait for one without a limit, set http.informationalResponses: Drop in the ProxyConfig."
      : undefined,
  );
}

/** A client's own request ID is now kept. */
export function requestIdsOfClients(installation: Installation): Problem[] {
  return stepsForRules(installation, ({ requestHeaders: { set = [], add = [] } = {} }) =>
    [...set, ...add].some(({ from }) => from === "RequestID")
      ? "A TrafficPolicy gives its backends the request ID, which a client will be able to choose. Check that they do not rely on it being unique."
      : undefined,
  );
}
