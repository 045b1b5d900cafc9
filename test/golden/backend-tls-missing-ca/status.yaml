HTTPRoute:
  default/web:
    parents:
      - <changed>: "@0"
        conditions:
          - Accepted=True Accepted - The route is attached.
          - ResolvedRefs=False InvalidBackendTLSPolicy - spec.rules[0].backendRefs[0] names a backend whose BackendTLSPolicy is invalid, or names a port that the Service lacks. Correct what that policy's status names.
BackendTLSPolicy:
  default/app:
    ancestors:
      - ancestorRef: { group: gateway.networking.k8s.io, kind: Gateway, namespace: default, name: main }
        controllerName: postern.dev/gateway-controller
        conditions:
          - Accepted=False NoValidCACertificate - spec.validation.caCertificateRefs has no valid entry, so the backend gets no traffic. See ResolvedRefs.
          - ResolvedRefs=False InvalidCACertificateRef - spec.validation.caCertificateRefs[0] names ConfigMap default/missing, which does not exist or has no PEM certificates in the key ca.crt. Put them there.
