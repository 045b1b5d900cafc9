HTTPRoute:
  default/web:
    parents:
      - <changed>: "@0"
        conditions:
          - Accepted=True Accepted - The route is attached.
          - ResolvedRefs=False BackendNotFound - spec.rules[0].backendRefs[0] names Service default/missing, which does not exist. Create it, or correct the name.
          - "postern.dev/TrafficPolicyAffected=True PoliciesApplied - These TrafficPolicies apply, widest first: default/policy."
TrafficPolicy:
  default/policy:
    ancestors:
      - ancestorRef: { group: gateway.networking.k8s.io, kind: Gateway, namespace: default, name: main }
        controllerName: postern.dev/gateway-controller
        conditions:
          - Accepted=True Accepted - The policy is in force.
          - ResolvedRefs=True ResolvedRefs - All references are resolved.
