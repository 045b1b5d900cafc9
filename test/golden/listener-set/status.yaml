Gateway: { default/main: { attachedListenerSets: 1 } }
ListenerSet:
  default/clash:
    conditions:
      - "Accepted=False ListenersNotValid - Postern cannot accept this ListenerSet. Listener tcp: A listener of an earlier Gateway uses port 80 for HTTP. Move one of the two to another port."
      - "Programmed=False ListenersNotValid - Listener tcp: A listener of an earlier Gateway uses port 80 for HTTP. Move one of the two to another port."
    listeners:
      - name: tcp
        supportedKinds: [ { group: gateway.networking.k8s.io, kind: TCPRoute } ]
        attachedRoutes: 0
        conditions:
          - Accepted=False ProtocolConflict - A listener of an earlier Gateway uses port 80 for HTTP. Move one of the two to another port.
          - Programmed=False ProtocolConflict - A listener of an earlier Gateway uses port 80 for HTTP. Move one of the two to another port.
          - ResolvedRefs=True ResolvedRefs - All references are resolved.
          - Conflicted=True ProtocolConflict - A listener of an earlier Gateway uses port 80 for HTTP. Move one of the two to another port.
  default/extra:
    conditions:
      - Accepted=True Accepted - Postern serves this ListenerSet.
      - Programmed=True Programmed - The ListenerSet is served.
    listeners:
      - name: extra
        supportedKinds:
          - { group: gateway.networking.k8s.io, kind: HTTPRoute }
          - { group: gateway.networking.k8s.io, kind: GRPCRoute }
        attachedRoutes: 1
        conditions:
          - Accepted=True Accepted - The listener is valid.
          - Programmed=True Programmed - The listener is served.
          - ResolvedRefs=True ResolvedRefs - All references are resolved.
  other/outsider:
    conditions:
      - "Accepted=False NotAllowed - Postern cannot attach this ListenerSet: Gateway default/main takes none from namespace other. Widen its spec.allowedListeners."
      - "Programmed=False NotAllowed - Postern cannot attach this ListenerSet: Gateway default/main takes none from namespace other. Widen its spec.allowedListeners."
    listeners: []
HTTPRoute:
  default/extra:
    parents:
      - parentRef: { kind: ListenerSet, name: extra, group: gateway.networking.k8s.io }
        controllerName: postern.dev/gateway-controller
        conditions:
          - Accepted=True Accepted - The route is attached.
          - ResolvedRefs=True ResolvedRefs - All references are resolved.
