import { BUNDLE_VERSION } from "../../api/gateway/types.ts";
import type { CustomResourceDefinition, GatewayClass } from "../table/resources.ts";
import { type Condition, Problem, verdict } from "./conditions.ts";

export interface GatewayClassStatus {
  readonly conditions: readonly Condition[];
  readonly supportedFeatures?: readonly { readonly name: string }[];
}

/** The spec wants them sorted. */
const SUPPORTED_FEATURES = [
  "BackendTLSPolicy",
  "BackendTLSPolicySANValidation",
  "ClusterTrustBundle",
  "GRPCRoute",
  "GRPCRouteNamedRouteRule",
  "GRPCRouteRequestHeaderModifier",
  "Gateway",
  "GatewayAddressEmpty",
  "GatewayAddressRoutability",
  "GatewayAddressRoutabilityCluster",
  "GatewayBackendClientCertificate",
  "GatewayFrontendClientCertificateValidation",
  "GatewayFrontendClientCertificateValidationInsecureFallback",
  "GatewayHTTPListenerIsolation",
  "GatewayHTTPSListenerDetectMisdirectedRequests",
  "GatewayInfrastructure",
  "GatewayListenerFilters",
  "GatewayPort8080",
  "GatewayRouteHostnameIntersectionPrecedence",
  "GatewayStaticAddresses",
  "HTTPRoute",
  "HTTPRoute303RedirectStatusCode",
  "HTTPRoute307RedirectStatusCode",
  "HTTPRoute308RedirectStatusCode",
  "HTTPRouteBackendProtocolH2C",
  "HTTPRouteBackendProtocolWebSocket",
  "HTTPRouteBackendRequestHeaderModification",
  "HTTPRouteBackendTimeout",
  "HTTPRouteBackendURLRewrite",
  "HTTPRouteCORS",
  "HTTPRouteDestinationPortMatching",
  "HTTPRouteExternalAuth",
  "HTTPRouteExternalAuthForwardBody",
  "HTTPRouteExternalAuthHTTP",
  "HTTPRouteHostRewrite",
  "HTTPRouteMethodMatching",
  "HTTPRouteNamedRouteRule",
  "HTTPRouteParentRefPort",
  "HTTPRoutePathRedirect",
  "HTTPRoutePathRewrite",
  "HTTPRoutePortRedirect",
  "HTTPRouteQueryParamMatching",
  "HTTPRouteRequestMirror",
  "HTTPRouteRequestMultipleMirrors",
  "HTTPRouteRequestPercentageMirror",
  "HTTPRouteRequestTimeout",
  "HTTPRouteResponseHeaderModification",
  "HTTPRouteRetryCodes",
  "HTTPRouteRetryConnectionError",
  "HTTPRouteSchemeRedirect",
  "ListenerSet",
  "ReferenceGrant",
  "TCPRoute",
  "TLSRoute",
  "TLSRouteModeMixed",
  "TLSRouteModeTerminate",
  "UDPRoute",
].map((name) => ({ name }));

/** Such as "v1.7.". Patch releases do not change the API. */
const KNOWN_RELEASE = BUNDLE_VERSION.replace(/\d+$/, "");

export function classStatus(
  gatewayClass: GatewayClass,
  badParameters: Problem | undefined,
  definitions: readonly CustomResourceDefinition[],
): GatewayClassStatus {
  const { metadata } = gatewayClass;
  const unknown = definitions.find(({ bundleVersion }) => !bundleVersion?.startsWith(KNOWN_RELEASE));
  const badVersion =
    unknown &&
    new Problem(
      "UnsupportedVersion",
      `CRD ${unknown.name} is from Gateway API ${unknown.bundleVersion ?? "of no stated version"}. ` +
        `Postern serves it as best it can; install ${BUNDLE_VERSION} for full support.`,
    );
  return {
    conditions: [
      verdict(metadata, "Accepted", badParameters, "Postern serves the Gateways of this class."),
      verdict(metadata, "SupportedVersion", badVersion, `Postern supports Gateway API ${KNOWN_RELEASE}x.`),
    ],
    supportedFeatures: SUPPORTED_FEATURES,
  };
}
