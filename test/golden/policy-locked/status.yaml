HTTPRoute:
  default/web:
    parents:
      - <changed>: "@0"
        conditions:
          - Accepted=True Accepted - The route is attached.
          - ResolvedRefs=True ResolvedRefs - All references are resolved.
          - "postern.dev/TrafficPolicyAffected=True PoliciesApplied - These TrafficPolicies apply, widest first: default/rails, default/loose."
TrafficPolicy:
  default/loose:
    ancestors:
      - ancestorRef: { group: gateway.networking.k8s.io, kind: Gateway, namespace: default, name: main }
        controllerName: postern.dev/gateway-controller
        conditions:
          - Accepted=False Locked - spec.maxRequestSize is overridden where it conflicts with TrafficPolicy default/rails, which locks maxRequestSize at 1048576 bytes or less. Keep within that, or ask that policy's owner to change it. spec.responseHeaders is overridden where it conflicts with TrafficPolicy default/rails, which locks responseHeaders (X-Frame-Options). Keep within that, or ask that policy's owner to change it.
          - ResolvedRefs=True ResolvedRefs - All references are resolved.
  default/rails:
    ancestors:
      - ancestorRef: { group: gateway.networking.k8s.io, kind: Gateway, namespace: default, name: main }
        controllerName: postern.dev/gateway-controller
        conditions:
          - Accepted=True Accepted - The policy is in force.
          - ResolvedRefs=True ResolvedRefs - All references are resolved.
