Gateway:
  default/main:
    listeners:
      - { <same>: [ http ] }
      - <changed>: https
        conditions:
          - Accepted=True Accepted - The listener is valid.
          - Programmed=True Programmed - The listener is served.
          - ResolvedRefs=True ResolvedRefs - All references are resolved.
          - OverlappingTLSConfig=True OverlappingHostnames - Its hostname overlaps that of listener admin. A client that reuses a connection across the two gets 421 and reconnects.
      - name: admin
        supportedKinds:
          - { group: gateway.networking.k8s.io, kind: HTTPRoute }
          - { group: gateway.networking.k8s.io, kind: GRPCRoute }
        attachedRoutes: 0
        conditions:
          - Accepted=True Accepted - The listener is valid.
          - Programmed=True Programmed - The listener is served.
          - ResolvedRefs=True ResolvedRefs - All references are resolved.
          - OverlappingTLSConfig=True OverlappingHostnames - Its hostname overlaps that of listener https. A client that reuses a connection across the two gets 421 and reconnects.
