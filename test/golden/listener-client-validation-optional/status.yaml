Gateway:
  default/main:
    conditions:
      - Accepted=True Accepted - Postern serves this Gateway.
      - Programmed=True Programmed - The Gateway is served.
      - ResolvedRefs=True ResolvedRefs - All references are resolved.
      - AddressesAssigned=True AddressesAssigned - The Gateway has its addresses.
      - InsecureFrontendValidationMode=True ConfigurationChanged - spec.tls.frontend lets in clients without a valid certificate. Set its mode to AllowValidOnly to stop that.
