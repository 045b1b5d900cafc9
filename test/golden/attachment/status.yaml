Gateway:
  default/main:
    addresses:
      - type: IPAddress
        value: 127.0.0.1
        routability: ""
    conditions:
      - Accepted
      - Programmed
      - ResolvedRefs
      - AddressesAssigned
    listeners:
      - name: same
        attachedRoutes: 1
        conditions:
          - Accepted
          - Programmed
          - ResolvedRefs
      - name: labelled
        attachedRoutes: 1
        conditions:
          - Accepted
          - Programmed
          - ResolvedRefs
HTTPRoute:
  default/both:
    parents:
      - parentRef: main gateway.networking.k8s.io Gateway
        conditions:
          - Accepted
          - ResolvedRefs
  default/wrong-host:
    parents:
      - parentRef: main gateway.networking.k8s.io Gateway
        conditions:
          - Accepted=False NoMatchingListenerHostname - Listener same of Gateway default/main serves only *.example.com. Add a hostname within that to spec.hostnames.
          - ResolvedRefs
  default/wrong-port:
    parents:
      - parentRef: main same 81 gateway.networking.k8s.io Gateway
        conditions:
          - Accepted=False NoMatchingParent - No listener of Gateway default/main has this parentRef's sectionName and port. Choose from same (port 80), labelled (port 81).
          - ResolvedRefs
  other/outsider:
    parents:
      - parentRef: main default gateway.networking.k8s.io Gateway
        conditions:
          - Accepted=False NotAllowedByListeners - Listener same or labelled of Gateway default/main takes no routes from namespace other. Widen its allowedRoutes.namespaces, or give the namespace the labels that it selects.
          - ResolvedRefs
  team/selected:
    parents:
      - parentRef: main default gateway.networking.k8s.io Gateway
        conditions:
          - Accepted
          - ResolvedRefs
