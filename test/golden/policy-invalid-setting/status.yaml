Gateway: { default/main: { listeners: [ { <changed>: http, attachedRoutes: 0 } ] } }
HTTPRoute:
  default/web:
    parents:
      - <changed>: "@0"
        conditions:
          - Accepted=False PolicyInvalid - TrafficPolicy default/policy cannot be used as it is. See its status.
          - ResolvedRefs=True ResolvedRefs - All references are resolved.
          - "postern.dev/TrafficPolicyAffected=True PolicyInvalid - TrafficPolicy default/policy cannot be used as it is. See its status. These TrafficPolicies apply, widest first: default/policy."
TrafficPolicy:
  default/policy:
    ancestors:
      - ancestorRef: { group: gateway.networking.k8s.io, kind: Gateway, namespace: default, name: main }
        controllerName: postern.dev/gateway-controller
        conditions:
          - "Accepted=False Invalid - spec.rewrite.pattern cannot be used: missing closing ): `/(`. Correct it, in RE2 syntax. Until then, its targets answer 500."
          - ResolvedRefs=True ResolvedRefs - All references are resolved.
