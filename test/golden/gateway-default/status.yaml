Gateway: { default/main: { listeners: [ { <changed>: http, attachedRoutes: 2 } ] } }
HTTPRoute:
  default/roaming:
    parents:
      - parentRef: { group: gateway.networking.k8s.io, kind: Gateway, namespace: default, name: main }
        controllerName: postern.dev/gateway-controller
        conditions:
          - Accepted=True Accepted - The route is attached.
          - ResolvedRefs=True ResolvedRefs - All references are resolved.
