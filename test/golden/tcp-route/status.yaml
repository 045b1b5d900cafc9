Gateway:
  default/main:
    listeners:
      - { <same>: [ http ] }
      - name: tcp
        supportedKinds: [ { group: gateway.networking.k8s.io, kind: TCPRoute } ]
        attachedRoutes: 1
        conditions:
          - Accepted=True Accepted - The listener is valid.
          - Programmed=True Programmed - The listener is served.
          - ResolvedRefs=True ResolvedRefs - All references are resolved.
TCPRoute:
  default/db:
    parents:
      - parentRef: { name: main, group: gateway.networking.k8s.io, kind: Gateway }
        controllerName: postern.dev/gateway-controller
        conditions:
          - Accepted=True Accepted - The route is attached.
          - ResolvedRefs=True ResolvedRefs - All references are resolved.
