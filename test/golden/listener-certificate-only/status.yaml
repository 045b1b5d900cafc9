Gateway:
  default/main:
    listeners:
      - { <same>: [ http, https ] }
      - name: app
        supportedKinds: []
        attachedRoutes: 0
        conditions:
          - Accepted=True Accepted - The listener is valid.
          - Programmed=True Programmed - The listener is served.
          - ResolvedRefs=True ResolvedRefs - All references are resolved.
