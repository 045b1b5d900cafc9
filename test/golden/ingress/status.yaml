Gateway: { default/main: { listeners: [ { <changed>: http, attachedRoutes: 4 } ] } }
Ingress:
  default/nginx@any-host:
    parents:
      - parentRef: { group: gateway.networking.k8s.io, kind: Gateway, namespace: default, name: main }
        controllerName: postern.dev/gateway-controller
        conditions:
          - Accepted=True Accepted - The route is attached.
          - ResolvedRefs=True ResolvedRefs - All references are resolved.
          - "postern.dev/TrafficPolicyAffected=True PoliciesApplied - These TrafficPolicies apply, widest first: default/nginx@any-host@ingress."
    problems: []
  default/nginx@any-host@unmatched:
    parents:
      - parentRef: { group: gateway.networking.k8s.io, kind: Gateway, namespace: default, name: main }
        controllerName: postern.dev/gateway-controller
        conditions:
          - Accepted=True Accepted - The route is attached.
          - ResolvedRefs=True ResolvedRefs - All references are resolved.
          - "postern.dev/TrafficPolicyAffected=True PoliciesApplied - These TrafficPolicies apply, widest first: default/nginx@any-host@unmatched."
  default/shop:
    parents:
      - parentRef: { group: gateway.networking.k8s.io, kind: Gateway, namespace: default, name: main }
        controllerName: postern.dev/gateway-controller
        conditions:
          - Accepted=True Accepted - The route is attached.
          - ResolvedRefs=True ResolvedRefs - All references are resolved.
          - "postern.dev/TrafficPolicyAffected=True PoliciesApplied - These TrafficPolicies apply, widest first: default/shop@ingress."
    problems: []
TrafficPolicy:
  default/nginx@any-host@ingress:
    ancestors:
      - ancestorRef: { group: gateway.networking.k8s.io, kind: Gateway, namespace: default, name: main }
        controllerName: postern.dev/gateway-controller
        conditions:
          - Accepted=True Accepted - The policy is in force.
          - ResolvedRefs=True ResolvedRefs - All references are resolved.
  default/nginx@any-host@unmatched:
    ancestors:
      - ancestorRef: { group: gateway.networking.k8s.io, kind: Gateway, namespace: default, name: main }
        controllerName: postern.dev/gateway-controller
        conditions:
          - Accepted=True Accepted - The policy is in force.
          - ResolvedRefs=True ResolvedRefs - All references are resolved.
  default/shop@ingress:
    ancestors:
      - ancestorRef: { group: gateway.networking.k8s.io, kind: Gateway, namespace: default, name: main }
        controllerName: postern.dev/gateway-controller
        conditions:
          - Accepted=True Accepted - The policy is in force.
          - ResolvedRefs=True ResolvedRefs - All references are resolved.
