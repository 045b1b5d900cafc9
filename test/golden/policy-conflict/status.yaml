HTTPRoute:
  default/web:
    parents:
      - <changed>: "@0"
        conditions:
          - Accepted=True Accepted - The route is attached.
          - ResolvedRefs=True ResolvedRefs - All references are resolved.
          - "postern.dev/TrafficPolicyAffected=True PoliciesApplied - These TrafficPolicies apply, widest first: default/older."
TrafficPolicy:
  default/newer:
    ancestors:
      - ancestorRef: { group: gateway.networking.k8s.io, kind: Gateway, namespace: default, name: main }
        controllerName: postern.dev/gateway-controller
        conditions:
          - Accepted=False Conflicted - The older policy default/older also sets spec.timeouts on HTTPRoute default/web, and wins that setting. Remove it from one of the two.
          - ResolvedRefs=True ResolvedRefs - All references are resolved.
  default/older:
    ancestors:
      - ancestorRef: { group: gateway.networking.k8s.io, kind: Gateway, namespace: default, name: main }
        controllerName: postern.dev/gateway-controller
        conditions:
          - Accepted=True Accepted - The policy is in force.
          - ResolvedRefs=True ResolvedRefs - All references are resolved.
