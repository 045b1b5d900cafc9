Gateway: { default/main: { listeners: [ { <changed>: http, attachedRoutes: 2 } ] } }
HTTPRoute:
  default/partly:
    parents:
      - parentRef: { name: main, group: gateway.networking.k8s.io, kind: Gateway }
        controllerName: postern.dev/gateway-controller
        conditions:
          - Accepted=True Accepted - The route is attached.
          - ResolvedRefs=True ResolvedRefs - All references are resolved.
          - "PartiallyInvalid=True UnsupportedValue - Dropped Rule, which now forwards nothing: spec.rules[1].matches[0] has the pattern \"*.png\", which cannot be used: missing argument to repetition operator: `*`. Correct it, in RE2 syntax. In spec.rules[2].filters[0], header \"Host\" cannot be modified. Use a URLRewrite filter's hostname. spec.rules[3].filters[0].urlRewrite.path has \"a b\", which is not a path. Begin it with \"/\", leave out any query, and percent-encode special characters."
  default/wholly:
    parents:
      - parentRef: { name: main, group: gateway.networking.k8s.io, kind: Gateway }
        controllerName: postern.dev/gateway-controller
        conditions:
          - Accepted=False UnsupportedValue - spec.rules[0].filters[0], of type ExtensionRef, is not supported. Remove it.
          - ResolvedRefs=False InvalidKind - spec.rules[0].filters[0] names kind Auth of group "example.com", which is unknown. Remove it.
