Gateway:
  default/named-address:
    addresses: []
    conditions:
      - Accepted=False UnsupportedAddress - Postern cannot accept this Gateway. spec.addresses[0] is not supported. Use the type IPAddress, with an IP address or no value.
      - Programmed=False AddressNotAssigned - spec.addresses[0] is not supported. Use the type IPAddress, with an IP address or no value.
      - ResolvedRefs=True ResolvedRefs - All references are resolved.
      - AddressesAssigned=False NotAssigned - The proxy has no address yet.
    attachedListenerSets: 0
    listeners:
      - name: http
        supportedKinds:
          - { group: gateway.networking.k8s.io, kind: HTTPRoute }
          - { group: gateway.networking.k8s.io, kind: GRPCRoute }
        attachedRoutes: 0
        conditions:
          - Accepted=True Accepted - The listener is valid.
          - Programmed=False Pending - spec.addresses[0] is not supported. Use the type IPAddress, with an IP address or no value.
          - ResolvedRefs=True ResolvedRefs - All references are resolved.
