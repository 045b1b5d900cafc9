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
      - name: http
        attachedRoutes: 1
        conditions:
          - Accepted
          - Programmed
          - ResolvedRefs
HTTPRoute:
  default/partly:
    parents:
      - parentRef: main gateway.networking.k8s.io Gateway
        conditions:
          - Accepted
          - ResolvedRefs
          - "PartiallyInvalid=True UnsupportedValue - Dropped Rule, which now forwards nothing: spec.rules[1].matches[0] has the pattern \"*.png\", which cannot be used: missing argument to repetition operator: `*`. Correct it, in RE2 syntax. In spec.rules[2].filters[0], header \"Host\" cannot be modified. Use a URLRewrite filter's hostname. spec.rules[3].filters[0].urlRewrite.path has \"a b\", which is not a path. Begin it with \"/\", leave out any query, and percent-encode special characters."
  default/wholly:
    parents:
      - parentRef: main gateway.networking.k8s.io Gateway
        conditions:
          - Accepted=False UnsupportedValue - spec.rules[0].filters[0], of type ExtensionRef, is not supported. Remove it.
          - ResolvedRefs=False InvalidKind - spec.rules[0].filters[0] names kind Auth of group "example.com", which is unknown. Remove it.
