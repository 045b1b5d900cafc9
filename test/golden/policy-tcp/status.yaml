TCPRoute:
  default/db:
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
        - target: TCPRoute default/db
          listeners: [ { gateway: default/main, port: tcp-5432, hostname: "*" } ]
          hostnames: [ "*" ]
          createdAt: 1970-01-01T00:00:00.000Z
          backends: [ Service default/app, Service default/canary ]
          neighbours: []
