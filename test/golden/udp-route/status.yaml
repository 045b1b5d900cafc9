Gateway:
  default/main:
    listeners:
      - { <same>: [ http ] }
      - name: udp
        supportedKinds: [ { group: gateway.networking.k8s.io, kind: UDPRoute } ]
        attachedRoutes: 1
        conditions:
          - Accepted=True Accepted - The listener is valid.
          - Programmed=True Programmed - The listener is served.
          - ResolvedRefs=True ResolvedRefs - All references are resolved.
UDPRoute:
  default/dns:
    parents:
      - parentRef: { name: main, group: gateway.networking.k8s.io, kind: Gateway }
        controllerName: postern.dev/gateway-controller
        conditions:
          - Accepted=True Accepted - The route is attached.
          - ResolvedRefs=True ResolvedRefs - All references are resolved.
