HTTPRoute:
  default/web:
    parents:
      - <changed>: "@0"
        conditions:
          - Accepted=True Accepted - The route is attached.
          - ResolvedRefs=True ResolvedRefs - All references are resolved.
          - "postern.dev/TrafficPolicyAffected=True PolicyInvalid - TrafficPolicy default/no-rule is for a rule named missing, and there is none, so it protects every rule. These TrafficPolicies apply, widest first: default/no-rule."
TrafficPolicy:
  default/no-route:
    ancestors:
      - ancestorRef: { group: gateway.networking.k8s.io, kind: HTTPRoute, namespace: default, name: missing }
        controllerName: postern.dev/gateway-controller
        conditions:
          - Accepted=False TargetNotFound - HTTPRoute default/missing does not exist, or belongs to no Gateway that Postern serves. Correct spec.targetRefs.
          - ResolvedRefs=True ResolvedRefs - All references are resolved.
  default/no-rule:
    ancestors:
      - ancestorRef: { group: gateway.networking.k8s.io, kind: Gateway, namespace: default, name: main }
        controllerName: postern.dev/gateway-controller
        conditions:
          - Accepted=False TargetNotFound - HTTPRoute default/web has no rule named missing, so this policy protects every rule of it. Correct the sectionName.
          - ResolvedRefs=True ResolvedRefs - All references are resolved.
    protected:
      observedGeneration: 1
      targets:
        - target: HTTPRoute default/web
          listeners: [ { gateway: default/main, port: tcp-80, hostname: "*" } ]
          hostnames: [ app.test ]
          createdAt: 1970-01-01T00:00:00.000Z
          matches: [ { path: { type: prefix, value: "" } } ]
          backends: [ Service default/app ]
          neighbours: []
