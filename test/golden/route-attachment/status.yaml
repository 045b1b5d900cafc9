Gateway:
  default/main: { listeners: [ { <like>: http, name: same }, { <like>: http, name: labelled }, { <removed>: [ http ] } ] }
HTTPRoute:
  default/both:
    parents:
      - parentRef: { name: main, group: gateway.networking.k8s.io, kind: Gateway }
        controllerName: postern.dev/gateway-controller
        conditions:
          - Accepted=True Accepted - The route is attached.
          - ResolvedRefs=True ResolvedRefs - All references are resolved.
  default/web:
    parents:
      - <changed>: "@0"
        conditions:
          - Accepted=False NoMatchingListenerHostname - Listener same of Gateway default/main serves only *.example.com. Add a hostname within that to spec.hostnames.
          - ResolvedRefs=True ResolvedRefs - All references are resolved.
  default/wrong-host:
    parents:
      - parentRef: { name: main, group: gateway.networking.k8s.io, kind: Gateway }
        controllerName: postern.dev/gateway-controller
        conditions:
          - Accepted=False NoMatchingListenerHostname - Listener same of Gateway default/main serves only *.example.com. Add a hostname within that to spec.hostnames.
          - ResolvedRefs=True ResolvedRefs - All references are resolved.
  default/wrong-port:
    parents:
      - parentRef: { name: main, sectionName: same, port: 81, group: gateway.networking.k8s.io, kind: Gateway }
        controllerName: postern.dev/gateway-controller
        conditions:
          - Accepted=False NoMatchingParent - No listener of Gateway default/main has this parentRef's sectionName and port. Choose from same (port 80), labelled (port 81).
          - ResolvedRefs=True ResolvedRefs - All references are resolved.
  other/outsider:
    parents:
      - parentRef: { name: main, namespace: default, group: gateway.networking.k8s.io, kind: Gateway }
        controllerName: postern.dev/gateway-controller
        conditions:
          - Accepted=False NotAllowedByListeners - Listener same or labelled of Gateway default/main takes no routes from namespace other. Widen its allowedRoutes.namespaces, or give the namespace the labels that it selects.
          - ResolvedRefs=True ResolvedRefs - All references are resolved.
  team/selected:
    parents:
      - parentRef: { name: main, namespace: default, group: gateway.networking.k8s.io, kind: Gateway }
        controllerName: postern.dev/gateway-controller
        conditions:
          - Accepted=True Accepted - The route is attached.
          - ResolvedRefs=True ResolvedRefs - All references are resolved.
