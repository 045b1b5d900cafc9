Gateway:
  default/main:
    conditions:
      - Accepted=True Accepted - Postern serves this Gateway.
      - Programmed=True Programmed - The Gateway is served.
      - ResolvedRefs=True ResolvedRefs - All references are resolved.
      - AddressesAssigned=True AddressesAssigned - The Gateway has its addresses.
      - PartiallyInvalid=True OverriddenByOperator - The operator's ProxyConfig overrides what spec.infrastructure gives for http.underscoreHeaders. Remove that, or ask the operator.
ListenerSet:
  default/team:
    conditions:
      - "Accepted=False ListenersNotValid - Postern cannot accept this ListenerSet. Listener ssh: Gateway default/main does not let ListenerSets use port 22. Use 8081, or ask the operator to add it to listenerSets.ports in the ProxyConfig."
      - "Programmed=False ListenersNotValid - Listener ssh: Gateway default/main does not let ListenerSets use port 22. Use 8081, or ask the operator to add it to listenerSets.ports in the ProxyConfig."
    listeners:
      - name: ssh
        supportedKinds: [ { group: gateway.networking.k8s.io, kind: TCPRoute } ]
        attachedRoutes: 0
        conditions:
          - Accepted=False PortUnavailable - Gateway default/main does not let ListenerSets use port 22. Use 8081, or ask the operator to add it to listenerSets.ports in the ProxyConfig.
          - Programmed=False Invalid - Gateway default/main does not let ListenerSets use port 22. Use 8081, or ask the operator to add it to listenerSets.ports in the ProxyConfig.
          - ResolvedRefs=True ResolvedRefs - All references are resolved.
