HTTPRoute:
  default/web:
    parents:
      - <changed>: "@0"
        conditions:
          - Accepted=True Accepted - The route is attached.
          - ResolvedRefs=True ResolvedRefs - All references are resolved.
          - "postern.dev/TrafficPolicyAffected=True PoliciesApplied - These TrafficPolicies apply, widest first: default/policy."
TrafficPolicy:
  default/policy:
    ancestors:
      - ancestorRef: { group: gateway.networking.k8s.io, kind: Gateway, namespace: default, name: main }
        controllerName: postern.dev/gateway-controller
        conditions:
          - Accepted=True Accepted - The policy is in force.
          - ResolvedRefs=True ResolvedRefs - All references are resolved.
    protected:
      observedGeneration: 1
      targets:
        - target: HTTPRoute default/web
          listeners:
            - { gateway: default/main, port: tcp-80, hostname: "*" }
            - { gateway: default/main, port: tcp-443, hostname: "*" }
          hostnames: [ app.test ]
          createdAt: 1970-01-01T00:00:00.000Z
          matches: [ { path: { type: prefix, value: "" } } ]
          backends: [ Service default/app ]
          neighbours: []
