Gateway: { default/main: { listeners: [ { <changed>: http, attachedRoutes: 2 } ] } }
HTTPRoute:
  default/open:
    parents:
      - parentRef: { name: main, group: gateway.networking.k8s.io, kind: Gateway }
        controllerName: postern.dev/gateway-controller
        conditions:
          - Accepted=True Accepted - The route is attached.
          - ResolvedRefs=True ResolvedRefs - All references are resolved.
          - postern.dev/Bypassed=True OpenRuleTakesRequests - Rule 0 of HTTPRoute default/open takes requests from rule 0 of HTTPRoute default/web, without its TrafficPolicy default/policy. Unless that is meant, protect it too, or narrow its match.
TrafficPolicy:
  default/policy:
    ancestors:
      - <changed>: "@0"
        conditions:
          - Accepted=True Accepted - The policy is in force.
          - ResolvedRefs=True ResolvedRefs - All references are resolved.
          - postern.dev/Bypassed=True OpenRuleTakesRequests - Rule 0 of HTTPRoute default/open takes requests from rule 0 of HTTPRoute default/web, without its TrafficPolicy default/policy. Unless that is meant, protect it too, or narrow its match.
    protected: { targets: [ { <changed>: "@0", neighbours: [ 795ba702bfad ] } ] }
