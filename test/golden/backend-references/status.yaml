HTTPRoute:
  default/web:
    parents:
      - <changed>: "@0"
        conditions:
          - Accepted=True Accepted - The route is attached.
          - ResolvedRefs=False BackendNotFound - spec.rules[0].backendRefs[2] names Service default/app, which has no TCP port 81 (it has 80). Add that port, or use another. spec.rules[0].backendRefs[3] names Service default/missing, which does not exist. Create it, or correct the name. spec.rules[0].backendRefs[5] names Service other/private, in another namespace. Create a ReferenceGrant in other from the kind HTTPRoute in default to that Service. spec.rules[0].backendRefs[6] names kind Bucket of group "example.com". Name a Service or an XBackend.
