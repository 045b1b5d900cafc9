HTTPRoute:
  default/web:
    parents:
      - <changed>: "@0"
        conditions:
          - Accepted=True Accepted - The route is attached.
          - ResolvedRefs=True ResolvedRefs - All references are resolved.
          - "postern.dev/TrafficPolicyAffected=True PolicyInvalid - TrafficPolicy default/policy cannot be used as it is. See its status. These TrafficPolicies apply, widest first: default/policy."
TrafficPolicy:
  default/policy:
    ancestors:
      - <changed>: "@0"
        conditions:
          - Accepted=False Invalid - spec.basicAuth.secretRef names Secret default/missing, which does not exist or has no key auth. Add that. Until then, its targets answer 500.
          - ResolvedRefs=False InvalidSecretRef - spec.basicAuth.secretRef names Secret default/missing, which does not exist or has no key auth. Add that.
