GatewayClass:
  postern:
    conditions:
      - Accepted=True Accepted - Postern serves the Gateways of this class.
      - SupportedVersion=True SupportedVersion - Postern supports Gateway API v1.7.x.
    supportedFeatures:
      - { name: BackendTLSPolicy }
      - { name: BackendTLSPolicySANValidation }
      - { name: ClusterTrustBundle }
      - { name: GRPCRoute }
      - { name: GRPCRouteNamedRouteRule }
      - { name: GRPCRouteRequestHeaderModifier }
      - { name: Gateway }
      - { name: GatewayAddressEmpty }
      - { name: GatewayAddressRoutability }
      - { name: GatewayAddressRoutabilityCluster }
      - { name: GatewayBackendClientCertificate }
      - { name: GatewayFrontendClientCertificateValidation }
      - { name: GatewayFrontendClientCertificateValidationInsecureFallback }
      - { name: GatewayHTTPListenerIsolation }
      - { name: GatewayHTTPSListenerDetectMisdirectedRequests }
      - { name: GatewayInfrastructure }
      - { name: GatewayListenerFilters }
      - { name: GatewayPort8080 }
      - { name: GatewayRouteHostnameIntersectionPrecedence }
      - { name: GatewayStaticAddresses }
      - { name: HTTPRoute }
      - { name: HTTPRoute303RedirectStatusCode }
      - { name: HTTPRoute307RedirectStatusCode }
      - { name: HTTPRoute308RedirectStatusCode }
      - { name: HTTPRouteBackendProtocolH2C }
      - { name: HTTPRouteBackendProtocolWebSocket }
      - { name: HTTPRouteBackendRequestHeaderModification }
      - { name: HTTPRouteBackendTimeout }
      - { name: HTTPRouteBackendURLRewrite }
      - { name: HTTPRouteCORS }
      - { name: HTTPRouteDestinationPortMatching }
      - { name: HTTPRouteExternalAuth }
      - { name: HTTPRouteExternalAuthForwardBody }
      - { name: HTTPRouteExternalAuthHTTP }
      - { name: HTTPRouteHostRewrite }
      - { name: HTTPRouteMethodMatching }
      - { name: HTTPRouteNamedRouteRule }
      - { name: HTTPRouteParentRefPort }
      - { name: HTTPRoutePathRedirect }
      - { name: HTTPRoutePathRewrite }
      - { name: HTTPRoutePortRedirect }
      - { name: HTTPRouteQueryParamMatching }
      - { name: HTTPRouteRequestMirror }
      - { name: HTTPRouteRequestMultipleMirrors }
      - { name: HTTPRouteRequestPercentageMirror }
      - { name: HTTPRouteRequestTimeout }
      - { name: HTTPRouteResponseHeaderModification }
      - { name: HTTPRouteRetryCodes }
      - { name: HTTPRouteRetryConnectionError }
      - { name: HTTPRouteSchemeRedirect }
      - { name: ListenerSet }
      - { name: ReferenceGrant }
      - { name: TCPRoute }
      - { name: TLSRoute }
      - { name: TLSRouteModeMixed }
      - { name: TLSRouteModeTerminate }
      - { name: UDPRoute }
Gateway:
  default/main:
    addresses: [ { type: IPAddress, value: 127.0.0.1, routability: "" } ]
    conditions:
      - Accepted=True Accepted - Postern serves this Gateway.
      - Programmed=True Programmed - The Gateway is served.
      - ResolvedRefs=True ResolvedRefs - All references are resolved.
      - AddressesAssigned=True AddressesAssigned - The Gateway has its addresses.
    attachedListenerSets: 0
    listeners:
      - name: http
        supportedKinds:
          - { group: gateway.networking.k8s.io, kind: HTTPRoute }
          - { group: gateway.networking.k8s.io, kind: GRPCRoute }
        attachedRoutes: 1
        conditions:
          - Accepted=True Accepted - The listener is valid.
          - Programmed=True Programmed - The listener is served.
          - ResolvedRefs=True ResolvedRefs - All references are resolved.
ListenerSet: {}
HTTPRoute:
  default/web:
    parents:
      - parentRef: { name: main, group: gateway.networking.k8s.io, kind: Gateway }
        controllerName: postern.dev/gateway-controller
        conditions:
          - Accepted=True Accepted - The route is attached.
          - ResolvedRefs=True ResolvedRefs - All references are resolved.
GRPCRoute: {}
Ingress: {}
TLSRoute: {}
TCPRoute: {}
UDPRoute: {}
BackendTLSPolicy: {}
XBackendTrafficPolicy: {}
XTelemetryPolicy: {}
XBackend: {}
TrafficPolicy: {}
