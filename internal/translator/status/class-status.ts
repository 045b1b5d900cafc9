// Writes the status of a GatewayClass of ours: whether its parametersRef is valid, whether the installed Gateway API CRDs
// are of a version that Postern supports, and which of the API's features Postern has.
import { BUNDLE_VERSION } from "../../../api/gateway/types.ts";
import { Field } from "../../object/field.ts";
import { Problem } from "../../object/problem.ts";
import type { CustomResourceDefinition, GatewayClass } from "../../table/resources.ts";
import { type Condition, trueUnless } from "./conditions.ts";

/** The status of a GatewayClass. */
export interface GatewayClassStatus {
  readonly conditions: readonly Condition[];
  readonly supportedFeatures?: readonly { readonly name: string }[];
}

/** The features that Postern has, by their names in the conformance suite. The Gateway API requires them sorted. */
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

/** The supported version without its patch number, such as "v1.7.". Patch releases do not change the API. */
const SUPPORTED_RELEASE = BUNDLE_VERSION.replace(/\d+$/, "");

/** Gives a class's status. `definitions` are the Gateway API's CRDs that are installed. */
export function classStatus(
  { metadata }: GatewayClass,
  badParameters: Problem | undefined,
  definitions: readonly CustomResourceDefinition[],
): GatewayClassStatus {
  const badVersion = findUnsupportedVersion(definitions);
  return {
    conditions: [
      trueUnless(metadata, "Accepted", badParameters, "Postern serves the Gateways of this class."),
      trueUnless(metadata, "SupportedVersion", badVersion, `Postern supports Gateway API ${SUPPORTED_RELEASE}x.`),
    ],
    supportedFeatures: SUPPORTED_FEATURES,
  };
}

function findUnsupportedVersion(definitions: readonly CustomResourceDefinition[]): Problem | undefined {
  const crd = definitions.find(({ bundleVersion }) => !bundleVersion?.startsWith(SUPPORTED_RELEASE));
  if (!crd) return undefined;
  return new Problem(
    Field.of({ kind: "CustomResourceDefinition", namespace: "", name: crd.name }),
    "UnsupportedVersion",
    `CRD ${crd.name} is from Gateway API ${crd.bundleVersion ?? "of no stated version"}. ` +
      `Postern serves it as best it can; install ${BUNDLE_VERSION} for full support.`,
  );
}
