Gateway: { default/main: { listeners: [ { <changed>: http, attachedRoutes: 2 } ] } }
HTTPRoute:
  other/newer:
    parents:
      - parentRef: { name: main, namespace: default, group: gateway.networking.k8s.io, kind: Gateway }
        controllerName: postern.dev/gateway-controller
        conditions:
          - Accepted=True Accepted - The route is attached.
          - ResolvedRefs=True ResolvedRefs - All references are resolved.
          - postern.dev/Overruled=True OlderRuleIsProtected - Rule 0 does not get the requests that another namespace's older rule protects. Give it another hostname or path, or ask that namespace to list this path in its TrafficPolicy's exemptPaths, or other in its exemptNamespaces.
TrafficPolicy:
  default/policy:
    ancestors:
      - <changed>: "@0"
        conditions:
          - Accepted=True Accepted - The policy is in force.
          - ResolvedRefs=True ResolvedRefs - All references are resolved.
          - postern.dev/Overruled=True NewerRuleIsKeptOut - Rule 0 of HTTPRoute other/newer is kept from the requests of rule 0 of HTTPRoute default/web. If it should get them, list its path in spec.exemptPaths, or its namespace in spec.exemptNamespaces.
