Gateway: { default/main: { listeners: [ { <changed>: http, attachedRoutes: 2 } ] } }
GRPCRoute:
  default/rpc:
    parents:
      - parentRef: { name: main, group: gateway.networking.k8s.io, kind: Gateway }
        controllerName: postern.dev/gateway-controller
        conditions:
          - Accepted=True Accepted - The route is attached.
          - ResolvedRefs=True ResolvedRefs - All references are resolved.
