Gateway:
  default/main:
    conditions:
      - "Accepted=True ListenersNotValid - Postern serves part of this Gateway. Listener no-secret: tls.certificateRefs[0] names Secret default/missing, which does not exist. Create it, or correct the name. Listener no-grant: tls.certificateRefs[0] names Secret other/tls, in another namespace. Create a ReferenceGrant in other from the kind Gateway in default to that Secret. Listener clash-a: Listener clash-b uses port 8080 for HTTPS. Move one of the two to another port. Listener clash-b: Listener clash-a uses port 8080 for HTTP. Move one of the two to another port. Listener custom: Protocol example.com/custom is not supported. Use one of HTTP, HTTPS, TLS, TCP, UDP."
      - Programmed=True Programmed - The Gateway is served.
      - "ResolvedRefs=False ListenersNotResolved - Listener fine: FooRoute.gateway.networking.k8s.io cannot be served over HTTP. Remove it from allowedRoutes.kinds. Listener no-secret: tls.certificateRefs[0] names Secret default/missing, which does not exist. Create it, or correct the name. Listener no-grant: tls.certificateRefs[0] names Secret other/tls, in another namespace. Create a ReferenceGrant in other from the kind Gateway in default to that Secret. Listener clash-b: A listener that terminates TLS needs a Secret in tls.certificateRefs. Add one."
      - AddressesAssigned=True AddressesAssigned - The Gateway has its addresses.
    listeners:
      - name: fine
        supportedKinds: [ { group: gateway.networking.k8s.io, kind: HTTPRoute } ]
        attachedRoutes: 1
        conditions:
          - Accepted=True Accepted - The listener is valid.
          - Programmed=True Programmed - The listener is served.
          - ResolvedRefs=False InvalidRouteKinds - FooRoute.gateway.networking.k8s.io cannot be served over HTTP. Remove it from allowedRoutes.kinds.
      - name: no-secret
        supportedKinds:
          - { group: gateway.networking.k8s.io, kind: HTTPRoute }
          - { group: gateway.networking.k8s.io, kind: GRPCRoute }
        attachedRoutes: 1
        conditions:
          - Accepted=True Accepted - The listener is valid.
          - Programmed=False Invalid - tls.certificateRefs[0] names Secret default/missing, which does not exist. Create it, or correct the name.
          - ResolvedRefs=False InvalidCertificateRef - tls.certificateRefs[0] names Secret default/missing, which does not exist. Create it, or correct the name.
      - name: no-grant
        supportedKinds:
          - { group: gateway.networking.k8s.io, kind: HTTPRoute }
          - { group: gateway.networking.k8s.io, kind: GRPCRoute }
        attachedRoutes: 1
        conditions:
          - Accepted=True Accepted - The listener is valid.
          - Programmed=False Invalid - tls.certificateRefs[0] names Secret other/tls, in another namespace. Create a ReferenceGrant in other from the kind Gateway in default to that Secret.
          - ResolvedRefs=False RefNotPermitted - tls.certificateRefs[0] names Secret other/tls, in another namespace. Create a ReferenceGrant in other from the kind Gateway in default to that Secret.
      - name: clash-a
        supportedKinds:
          - { group: gateway.networking.k8s.io, kind: HTTPRoute }
          - { group: gateway.networking.k8s.io, kind: GRPCRoute }
        attachedRoutes: 1
        conditions:
          - Accepted=False ProtocolConflict - Listener clash-b uses port 8080 for HTTPS. Move one of the two to another port.
          - Programmed=False ProtocolConflict - Listener clash-b uses port 8080 for HTTPS. Move one of the two to another port.
          - ResolvedRefs=True ResolvedRefs - All references are resolved.
          - Conflicted=True ProtocolConflict - Listener clash-b uses port 8080 for HTTPS. Move one of the two to another port.
      - name: clash-b
        supportedKinds:
          - { group: gateway.networking.k8s.io, kind: HTTPRoute }
          - { group: gateway.networking.k8s.io, kind: GRPCRoute }
        attachedRoutes: 1
        conditions:
          - Accepted=False ProtocolConflict - Listener clash-a uses port 8080 for HTTP. Move one of the two to another port.
          - Programmed=False ProtocolConflict - Listener clash-a uses port 8080 for HTTP. Move one of the two to another port.
          - ResolvedRefs=False InvalidCertificateRef - A listener that terminates TLS needs a Secret in tls.certificateRefs. Add one.
          - Conflicted=True ProtocolConflict - Listener clash-a uses port 8080 for HTTP. Move one of the two to another port.
      - name: custom
        supportedKinds: []
        attachedRoutes: 0
        conditions:
          - Accepted=False UnsupportedProtocol - Protocol example.com/custom is not supported. Use one of HTTP, HTTPS, TLS, TCP, UDP.
          - Programmed=False Invalid - Protocol example.com/custom is not supported. Use one of HTTP, HTTPS, TLS, TCP, UDP.
          - ResolvedRefs=True ResolvedRefs - All references are resolved.
      - { <removed>: [ http ] }
