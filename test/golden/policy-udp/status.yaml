Gateway: { default/main: { listeners: [ { <same>: [ http ] }, { <changed>: udp, attachedRoutes: 0 } ] } }
UDPRoute:
  default/dns:
    parents:
      - <changed>: "@0"
        conditions:
          - Accepted=False UnsupportedValue - For a UDPRoute, the ip of TrafficPolicy default/policy is not supported. Aim that policy at other listeners or routes, by name.
          - ResolvedRefs=True ResolvedRefs - All references are resolved.
          - "postern.dev/TrafficPolicyAffected=True PoliciesApplied - These TrafficPolicies apply, widest first: default/policy."
TrafficPolicy:
  default/policy:
    ancestors:
      - ancestorRef: { group: gateway.networking.k8s.io, kind: Gateway, namespace: default, name: main }
        controllerName: postern.dev/gateway-controller
        conditions:
          - Accepted=False Invalid - Its ip cannot be checked on the UDP traffic of UDPRoute default/dns, which is therefore closed. Aim it at other listeners or routes, by name.
          - ResolvedRefs=True ResolvedRefs - All references are resolved.
    protected:
      observedGeneration: 1
      targets:
        - target: UDPRoute default/dns
          listeners: [ { gateway: default/main, port: udp-53, hostname: "*" } ]
          hostnames: [ "*" ]
          createdAt: 1970-01-01T00:00:00.000Z
          backends: []
          neighbours: []
