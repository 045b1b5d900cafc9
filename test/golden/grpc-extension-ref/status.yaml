Gateway: { default/main: { listeners: [ { <changed>: http, attachedRoutes: 1 } ] } }
GRPCRoute:
  default/rpc:
    parents:
      - <changed>: "@0"
        conditions:
          - Accepted=False UnsupportedValue - spec.rules[0].filters[0], of type ExtensionRef, is not supported. Remove it.
          - ResolvedRefs=False InvalidKind - spec.rules[0].filters[0] names kind Auth of group "example.test", which is unknown. Remove it.
