HTTPRoute:
  default/web:
    parents:
      - <changed>: "@0"
        conditions:
          - Accepted=True Accepted - The route is attached.
          - ResolvedRefs=True ResolvedRefs - All references are resolved.
          - "postern.dev/TrafficPolicyAffected=True PolicyPending - TrafficPolicy default/policy is waiting for its issuer. These TrafficPolicies apply, widest first: default/policy."
TrafficPolicy:
  default/policy:
    ancestors:
      - <changed>: "@0"
        conditions:
          - Accepted=False Pending - spec.oidc.issuer has not been asked for its endpoints yet. Until then, its targets answer 500.
          - ResolvedRefs=True ResolvedRefs - All references are resolved.
