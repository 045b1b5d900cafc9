Gateway: { default/main: { listeners: [ { <changed>: http, attachedRoutes: 4 } ] } }
HTTPRoute:
  blog/login:
    parents:
      - parentRef: { name: main, namespace: default, group: gateway.networking.k8s.io, kind: Gateway }
        controllerName: postern.dev/gateway-controller
        conditions:
          - Accepted=True Accepted - The route is attached.
          - ResolvedRefs=True ResolvedRefs - All references are resolved.
          - postern.dev/HostnamesRefused=True HostnameNotOwned - This namespace may serve only /blog of shop.test. Keep every match, and the paths of a login, under that, and ask for no client certificate.
  blog/posts:
    parents:
      - parentRef: { name: main, namespace: default, group: gateway.networking.k8s.io, kind: Gateway }
        controllerName: postern.dev/gateway-controller
        conditions:
          - Accepted=True Accepted - The route is attached.
          - ResolvedRefs=True ResolvedRefs - All references are resolved.
  shop/web:
    parents:
      - parentRef: { name: main, namespace: default, group: gateway.networking.k8s.io, kind: Gateway }
        controllerName: postern.dev/gateway-controller
        conditions:
          - Accepted=True Accepted - The route is attached.
          - ResolvedRefs=True ResolvedRefs - All references are resolved.
