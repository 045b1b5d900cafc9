Gateway: { default/main: { listeners: [ { <changed>: http, attachedRoutes: 2 } ] } }
HTTPRoute:
  default/admin:
    parents:
      - parentRef: { name: main, group: gateway.networking.k8s.io, kind: Gateway }
        controllerName: postern.dev/gateway-controller
        conditions:
          - Accepted=True Accepted - The route is attached.
          - ResolvedRefs=True ResolvedRefs - All references are resolved.
          - "postern.dev/TrafficPolicyAffected=True PoliciesApplied - These TrafficPolicies apply, widest first: default/staff."
TrafficPolicy:
  default/staff:
    ancestors:
      - ancestorRef: { group: gateway.networking.k8s.io, kind: Gateway, namespace: default, name: main }
        controllerName: postern.dev/gateway-controller
        conditions:
          - Accepted=True Accepted - The policy is in force.
          - ResolvedRefs=True ResolvedRefs - All references are resolved.
  default/uploads:
    ancestors:
      - ancestorRef: { group: postern.dev, kind: TrafficPolicy, namespace: default, name: uploads }
        controllerName: postern.dev/gateway-controller
        conditions:
          - Accepted=False TargetNotFound - spec.targetSelectors select no route that a Gateway of Postern's serves. The policy will apply to the first such route. If there should be one now, correct the selectors or the route's labels.
          - ResolvedRefs=True ResolvedRefs - All references are resolved.
