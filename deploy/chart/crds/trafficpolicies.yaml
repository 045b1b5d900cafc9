# Generated from api/v1alpha1 by `make golden`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: trafficpolicies.postern.dev
  labels:
    gateway.networking.k8s.io/policy: Inherited
spec:
  group: postern.dev
  scope: Namespaced
  names:
    kind: TrafficPolicy
    plural: trafficpolicies
    singular: trafficpolicy
    categories:
      - postern
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Kind
          type: string
          jsonPath: .spec.targetRefs[0].kind
        - name: Target
          type: string
          jsonPath: .spec.targetRefs[0].name
        - name: Section
          type: string
          jsonPath: .spec.targetRefs[0].sectionName
        - name: Selects
          type: string
          jsonPath: .spec.targetSelectors[0].kind
        - name: Accepted
          type: string
          jsonPath: .status.ancestors[0].conditions[?(@.type=="Accepted")].status
        - name: Reason
          type: string
          jsonPath: .status.ancestors[0].conditions[?(@.type=="Accepted")].reason
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          description: Access rules, limits and other settings for Gateways, listeners, routes and rules. Access rules and rate limits add up; of the other settings, the most specific wins, unless a wider policy locks them.
          type: object
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              description: Access rules, limits and other settings for Gateways, listeners, routes and rules. Access rules and rate limits add up; of the other settings, the most specific wins, unless a wider policy locks them.
              type: object
              properties:
                targetRefs:
                  description: The objects that the policy applies to, in its own namespace.
                  maxItems: 16
                  type: array
                  items:
                    description: A target.
                    type: object
                    required:
                      - kind
                      - name
                    properties:
                      kind:
                        description: Its kind.
                        type: string
                        enum:
                          - Gateway
                          - ListenerSet
                          - HTTPRoute
                          - GRPCRoute
                          - TLSRoute
                          - TCPRoute
                          - UDPRoute
                      name:
                        description: Its name.
                        minLength: 1
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                        type: string
                      group:
                        description: Its API group.
                        type: string
                        enum:
                          - gateway.networking.k8s.io
                        default: gateway.networking.k8s.io
                      sectionName:
                        description: The name of one listener or rule. By default, all of them.
                        minLength: 1
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                        type: string
                  default: []
                targetSelectors:
                  description: Applies the policy to each route in its own namespace that any of these selects.
                  minItems: 1
                  maxItems: 8
                  type: array
                  items:
                    description: A selector. With only a kind, it selects every route of that kind.
                    type: object
                    required:
                      - kind
                    properties:
                      kind:
                        description: The kind of the routes.
                        type: string
                        enum:
                          - HTTPRoute
                          - GRPCRoute
                          - TLSRoute
                          - TCPRoute
                          - UDPRoute
                      group:
                        description: Its API group.
                        type: string
                        enum:
                          - gateway.networking.k8s.io
                        default: gateway.networking.k8s.io
                      matchLabels:
                        description: Labels that must have these values.
                        type: object
                        additionalProperties:
                          description: A label's value.
                          maxLength: 63
                          type: string
                        maxProperties: 64
                      matchExpressions:
                        description: Conditions that must all hold.
                        minItems: 1
                        maxItems: 16
                        type: array
                        items:
                          description: A condition on one label.
                          type: object
                          required:
                            - key
                            - operator
                          properties:
                            key:
                              description: The label.
                              minLength: 1
                              maxLength: 317
                              type: string
                            operator:
                              description: How it is tested.
                              type: string
                              enum:
                                - In
                                - NotIn
                                - Exists
                                - DoesNotExist
                            values:
                              description: The values, for In and NotIn.
                              minItems: 1
                              maxItems: 64
                              type: array
                              items:
                                description: A label's value.
                                maxLength: 63
                                type: string
                    x-kubernetes-validations:
                      - rule: "!has(self.matchExpressions) || self.matchExpressions.all(e, has(e.values) == (e.operator in ['In', 'NotIn']))"
                        message: In and NotIn need values, and Exists and DoesNotExist take none
                clientCertificate:
                  description: Asks the clients of the targets' hostnames for a certificate. One that is missing or invalid gets 400, plain HTTP 403, and a connection that was made for another hostname 421.
                  type: object
                  required:
                    - caRef
                  properties:
                    caRef:
                      description: An object whose key ca.crt holds the CAs that issue them.
                      type: object
                      required:
                        - name
                      properties:
                        name:
                          description: Its name.
                          minLength: 1
                          maxLength: 253
                          type: string
                        kind:
                          description: Its kind.
                          type: string
                          enum:
                            - ConfigMap
                            - Secret
                          default: ConfigMap
                        namespace:
                          description: Its namespace. Another namespace needs a ReferenceGrant.
                          minLength: 1
                          maxLength: 63
                          type: string
                    optional:
                      description: Admits clients that show no certificate.
                      type: boolean
                    subjectPattern:
                      description: RE2 that must match within the subject, such as CN=ann. Others get 403.
                      minLength: 1
                      maxLength: 1024
                      type: string
                    errorURL:
                      description: Where to send a client whose certificate is missing or invalid.
                      minLength: 1
                      maxLength: 2048
                      pattern: ^https?://[!-~]+$
                      type: string
                    headers:
                      type: object
                      properties:
                        result:
                          description: Gets SUCCESS, or NONE without a certificate.
                          minLength: 1
                          maxLength: 256
                          pattern: ^[A-Za-z0-9-]+$
                          type: string
                        subject:
                          description: Gets the subject.
                          minLength: 1
                          maxLength: 256
                          pattern: ^[A-Za-z0-9-]+$
                          type: string
                        issuer:
                          description: Gets the issuer.
                          minLength: 1
                          maxLength: 256
                          pattern: ^[A-Za-z0-9-]+$
                          type: string
                        certificate:
                          description: Gets the certificate, as URL-encoded PEM.
                          minLength: 1
                          maxLength: 256
                          pattern: ^[A-Za-z0-9-]+$
                          type: string
                      description: The headers that describe the certificate to the backend. A client's own copies are removed.
                ip:
                  type: object
                  properties:
                    allow:
                      description: The addresses to admit. By default, all.
                      minItems: 1
                      maxItems: 1024
                      type: array
                      items:
                        description: An IP address, or a range such as 10.0.0.0/8.
                        minLength: 1
                        maxLength: 49
                        type: string
                    deny:
                      description: The addresses to refuse, even if allow has them.
                      minItems: 1
                      maxItems: 1024
                      type: array
                      items:
                        description: An IP address, or a range such as 10.0.0.0/8.
                        minLength: 1
                        maxLength: 49
                        type: string
                  description: Admits clients by address. Others get 403, or their connection is closed.
                  x-kubernetes-validations:
                    - rule: has(self.allow) || has(self.deny)
                      message: set allow, deny or both
                rateLimits:
                  description: A request over any of these limits gets 429.
                  minItems: 1
                  maxItems: 4
                  type: array
                  items:
                    description: A limit. Each proxy counts by itself, unless it is shared.
                    type: object
                    required:
                      - requests
                    properties:
                      requests:
                        description: How many requests each client may make.
                        minimum: 1
                        maximum: 1000000000
                        type: integer
                      per:
                        description: The limit's period. The default is Second.
                        type: string
                        enum:
                          - Second
                          - Minute
                          - Hour
                          - Day
                      shared:
                        description: Has all of a Gateway's proxies keep one count, and adds RateLimit headers to responses.
                        type: boolean
                      header:
                        description: The header that tells clients apart. By default, their address does.
                        minLength: 1
                        maxLength: 256
                        pattern: ^[A-Za-z0-9-]+$
                        type: string
                      user:
                        description: Tells clients apart by the user or API client that an access rule has verified.
                        type: boolean
                      claim:
                        description: Tells clients apart by this claim of the token that the policy's jwt or oidc verifies, named as in requiredClaims.
                        minLength: 1
                        maxLength: 256
                        type: string
                      burst:
                        description: How many requests a client that has been quiet may make at once. The default is requests.
                        minimum: 1
                        maximum: 1000000000
                        type: integer
                      exempt:
                        description: The addresses that the limit does not count.
                        minItems: 1
                        maxItems: 1024
                        type: array
                        items:
                          description: An IP address, or a range such as 10.0.0.0/8.
                          minLength: 1
                          maxLength: 49
                          type: string
                      statusCode:
                        description: The status for a request over the limit. The default is 429.
                        type: integer
                        enum:
                          - 403
                          - 408
                          - 429
                          - 503
                    x-kubernetes-validations:
                      - rule: "(has(self.header) ? 1 : 0) + (has(self.user) ? 1 : 0) + (has(self.claim) ? 1 : 0) <= 1"
                        message: set only one of header, user, claim
                basicAuth:
                  description: Requires a user's name and password. Authorization does not reach the backend.
                  type: object
                  required:
                    - secretRef
                  properties:
                    secretRef:
                      description: A Secret whose key auth holds an htpasswd file.
                      type: object
                      required:
                        - name
                      properties:
                        name:
                          description: Its name.
                          minLength: 1
                          maxLength: 253
                          type: string
                        namespace:
                          description: Its namespace. Another namespace needs a ReferenceGrant.
                          minLength: 1
                          maxLength: 63
                          type: string
                    userKeys:
                      description: Whether the Secret has a key for each user instead, whose value is the hash.
                      type: boolean
                    realm:
                      description: What the browser's prompt shows. The default is Restricted.
                      minLength: 0
                      maxLength: 256
                      pattern: ^[ !#-~]*$
                      type: string
                    identityHeader:
                      description: Passes the user's name to the backend in this header.
                      minLength: 1
                      maxLength: 256
                      pattern: ^[A-Za-z0-9-]+$
                      type: string
                apiKeys:
                  description: Requires one of a list of keys. The key does not reach the backend.
                  type: object
                  required:
                    - secretRef
                  properties:
                    secretRef:
                      description: A Secret whose key api-keys holds lines of CLIENT:KEY.
                      type: object
                      required:
                        - name
                      properties:
                        name:
                          description: Its name.
                          minLength: 1
                          maxLength: 253
                          type: string
                        namespace:
                          description: Its namespace. Another namespace needs a ReferenceGrant.
                          minLength: 1
                          maxLength: 63
                          type: string
                    header:
                      description: The header that holds the key. The default is X-API-Key.
                      minLength: 1
                      maxLength: 256
                      pattern: ^[A-Za-z0-9-]+$
                      type: string
                    identityHeader:
                      description: Passes the client's name to the backend in this header.
                      minLength: 1
                      maxLength: 256
                      pattern: ^[A-Za-z0-9-]+$
                      type: string
                oidc:
                  description: Has people sign in with an OpenID Connect provider, and keeps their session in cookies.
                  type: object
                  required:
                    - issuer
                    - clientID
                    - clientSecretRef
                  properties:
                    issuer:
                      description: The provider's issuer URL.
                      minLength: 1
                      maxLength: 2048
                      pattern: ^https?://[!-~]+$
                      type: string
                    clientID:
                      description: The client's ID at the provider.
                      minLength: 1
                      maxLength: 256
                      pattern: ^[!-~]+$
                      type: string
                    clientSecretRef:
                      description: A Secret whose key client-secret holds the client secret.
                      type: object
                      required:
                        - name
                      properties:
                        name:
                          description: Its name.
                          minLength: 1
                          maxLength: 253
                          type: string
                        namespace:
                          description: Its namespace. Another namespace needs a ReferenceGrant.
                          minLength: 1
                          maxLength: 63
                          type: string
                    allowAnyAccount:
                      description: Lets requiredClaims be left out. Everyone with an account at the provider then gets in.
                      type: boolean
                    scopes:
                      description: Scopes to request besides openid.
                      minItems: 1
                      maxItems: 32
                      type: array
                      items:
                        description: A scope.
                        minLength: 1
                        maxLength: 256
                        pattern: ^[!#-~]+$
                        type: string
                    callbackPath:
                      description: The path of the redirect URI to register. The default is /oauth2/callback.
                      minLength: 1
                      maxLength: 1024
                      pattern: ^(/[A-Za-z0-9._~-]*)+$
                      type: string
                    logoutPath:
                      description: The path that ends a session. The default is /oauth2/logout.
                      minLength: 1
                      maxLength: 1024
                      pattern: ^(/[A-Za-z0-9._~-]*)+$
                      type: string
                    cookieDomain:
                      description: Shares the session among the hosts under this domain.
                      minLength: 1
                      maxLength: 253
                      pattern: ^[a-z0-9][a-z0-9.-]*$
                      type: string
                    forwardAccessToken:
                      description: Passes the access token to the backend, in Authorization.
                      type: boolean
                    authorizationURL:
                      description: The provider's authorization endpoint. By default Postern asks the issuer.
                      minLength: 1
                      maxLength: 2048
                      pattern: ^https?://[!-~]+$
                      type: string
                    tokenURL:
                      description: Its token endpoint. By default Postern asks the issuer.
                      minLength: 1
                      maxLength: 2048
                      pattern: ^https?://[!-~]+$
                      type: string
                    endSessionURL:
                      description: Where to go after a logout. By default Postern asks the issuer, unless tokenURL is set.
                      minLength: 1
                      maxLength: 2048
                      pattern: ^https?://[!-~]+$
                      type: string
                    jwksURL:
                      description: Where the proxies fetch the issuer's keys. By default Postern asks the issuer.
                      minLength: 1
                      maxLength: 2048
                      pattern: ^https?://[!-~]+$
                      type: string
                    backendRef:
                      description: The proxies reach the issuer through this backend, whatever host its URLs name.
                      type: object
                      required:
                        - name
                      properties:
                        name:
                          description: Its name.
                          minLength: 1
                          maxLength: 253
                          type: string
                        group:
                          description: Its API group.
                          default: ""
                          maxLength: 253
                          type: string
                        kind:
                          description: Service or XBackend.
                          minLength: 1
                          maxLength: 63
                          type: string
                          default: Service
                        namespace:
                          description: Its namespace. Another namespace needs a ReferenceGrant.
                          minLength: 1
                          maxLength: 63
                          type: string
                        port:
                          description: A Service's port.
                          minimum: 1
                          maximum: 65535
                          type: integer
                      x-kubernetes-validations:
                        - rule: self.kind != 'Service' || has(self.port)
                          message: a Service needs a port
                    requiredClaims:
                      description: Claims that the token must have, all of them. Otherwise the request gets 403.
                      minItems: 1
                      maxItems: 16
                      type: array
                      items:
                        description: A claim.
                        type: object
                        required:
                          - name
                          - values
                        properties:
                          name:
                            description: Its name. Dots select nested fields, as in realm_access.roles, unless it is a URL.
                            minLength: 1
                            maxLength: 256
                            type: string
                          values:
                            description: The claim must be one of these, or a list that has one. scope and scp are lists of words.
                            minItems: 1
                            maxItems: 64
                            type: array
                            items:
                              description: A value.
                              minLength: 1
                              maxLength: 256
                              type: string
                    claimHeaders:
                      description: Claims to pass to the backend in headers. A list is joined by commas. The client's own header is removed.
                      minItems: 1
                      maxItems: 16
                      type: array
                      items:
                        description: A claim and its header.
                        type: object
                        required:
                          - claim
                          - header
                        properties:
                          claim:
                            description: The claim, named as in requiredClaims.
                            minLength: 1
                            maxLength: 256
                            type: string
                          header:
                            description: The header.
                            minLength: 1
                            maxLength: 256
                            pattern: ^[A-Za-z0-9-]+$
                            type: string
                  x-kubernetes-validations:
                    - rule: has(self.authorizationURL) == has(self.tokenURL)
                      message: set both authorizationURL and tokenURL, or neither
                    - rule: "!has(self.backendRef) || has(self.tokenURL) && has(self.jwksURL)"
                      message: backendRef needs authorizationURL, tokenURL and jwksURL
                jwt:
                  description: Requires a signed JSON Web Token. A request without a valid one gets 401.
                  type: object
                  required:
                    - issuer
                  properties:
                    issuer:
                      description: The required iss claim.
                      minLength: 1
                      maxLength: 2048
                      type: string
                    audiences:
                      description: The aud claim must have an exact match here, or the request gets 403. Needed unless allowAnyAudience is set.
                      minItems: 1
                      maxItems: 16
                      type: array
                      items:
                        description: An audience.
                        minLength: 1
                        maxLength: 2048
                        type: string
                    allowAnyAudience:
                      description: Lets audiences be left out. Tokens that were issued for other applications then get in.
                      type: boolean
                    allowNoExpiry:
                      description: Admits tokens that have no exp claim, or an exp of 0. They never expire.
                      type: boolean
                    jwksURL:
                      description: Where the proxies fetch the issuer's keys. By default Postern asks the issuer.
                      minLength: 1
                      maxLength: 2048
                      pattern: ^https?://[!-~]+$
                      type: string
                    backendRef:
                      description: The proxies reach the issuer through this backend, whatever host its URLs name.
                      type: object
                      required:
                        - name
                      properties:
                        name:
                          description: Its name.
                          minLength: 1
                          maxLength: 253
                          type: string
                        group:
                          description: Its API group.
                          default: ""
                          maxLength: 253
                          type: string
                        kind:
                          description: Service or XBackend.
                          minLength: 1
                          maxLength: 63
                          type: string
                          default: Service
                        namespace:
                          description: Its namespace. Another namespace needs a ReferenceGrant.
                          minLength: 1
                          maxLength: 63
                          type: string
                        port:
                          description: A Service's port.
                          minimum: 1
                          maximum: 65535
                          type: integer
                      x-kubernetes-validations:
                        - rule: self.kind != 'Service' || has(self.port)
                          message: a Service needs a port
                    jwks:
                      description: The keys themselves, as a JSON Web Key Set.
                      minLength: 1
                      maxLength: 65536
                      type: string
                    jwksRef:
                      description: An object whose key jwks.json holds the key set.
                      type: object
                      required:
                        - name
                      properties:
                        name:
                          description: Its name.
                          minLength: 1
                          maxLength: 253
                          type: string
                        kind:
                          description: Its kind.
                          type: string
                          enum:
                            - ConfigMap
                            - Secret
                          default: ConfigMap
                        namespace:
                          description: Its namespace. Another namespace needs a ReferenceGrant.
                          minLength: 1
                          maxLength: 63
                          type: string
                    header:
                      description: The header that holds the token. The default is Authorization, after Bearer.
                      minLength: 1
                      maxLength: 256
                      pattern: ^[A-Za-z0-9-]+$
                      type: string
                    cookie:
                      description: A cookie that may hold the token instead.
                      minLength: 1
                      maxLength: 256
                      pattern: ^[A-Za-z0-9._-]+$
                      type: string
                    requiredClaims:
                      description: Claims that the token must have, all of them. Otherwise the request gets 403.
                      minItems: 1
                      maxItems: 16
                      type: array
                      items:
                        description: A claim.
                        type: object
                        required:
                          - name
                          - values
                        properties:
                          name:
                            description: Its name. Dots select nested fields, as in realm_access.roles, unless it is a URL.
                            minLength: 1
                            maxLength: 256
                            type: string
                          values:
                            description: The claim must be one of these, or a list that has one. scope and scp are lists of words.
                            minItems: 1
                            maxItems: 64
                            type: array
                            items:
                              description: A value.
                              minLength: 1
                              maxLength: 256
                              type: string
                    claimHeaders:
                      description: Claims to pass to the backend in headers. A list is joined by commas. The client's own header is removed.
                      minItems: 1
                      maxItems: 16
                      type: array
                      items:
                        description: A claim and its header.
                        type: object
                        required:
                          - claim
                          - header
                        properties:
                          claim:
                            description: The claim, named as in requiredClaims.
                            minLength: 1
                            maxLength: 256
                            type: string
                          header:
                            description: The header.
                            minLength: 1
                            maxLength: 256
                            pattern: ^[A-Za-z0-9-]+$
                            type: string
                  x-kubernetes-validations:
                    - rule: "(has(self.jwksURL) ? 1 : 0) + (has(self.jwks) ? 1 : 0) + (has(self.jwksRef) ? 1 : 0) <= 1"
                      message: set only one of jwksURL, jwks, jwksRef
                    - rule: "!has(self.backendRef) || has(self.jwksURL)"
                      message: backendRef needs a jwksURL
                forwardAuth:
                  type: object
                  properties:
                    backendRef:
                      description: The server.
                      type: object
                      required:
                        - name
                      properties:
                        name:
                          description: Its name.
                          minLength: 1
                          maxLength: 253
                          type: string
                        group:
                          description: Its API group.
                          default: ""
                          maxLength: 253
                          type: string
                        kind:
                          description: Service or XBackend.
                          minLength: 1
                          maxLength: 63
                          type: string
                          default: Service
                        namespace:
                          description: Its namespace. Another namespace needs a ReferenceGrant.
                          minLength: 1
                          maxLength: 63
                          type: string
                        port:
                          description: A Service's port.
                          minimum: 1
                          maximum: 65535
                          type: integer
                      x-kubernetes-validations:
                        - rule: self.kind != 'Service' || has(self.port)
                          message: a Service needs a port
                    url:
                      description: The URL to request, in place of path. With a backendRef, its host is only sent as the Host. It is a template, so {Host} or {URI} stands for that value of the request.
                      minLength: 1
                      maxLength: 4096
                      type: string
                    method:
                      description: The method to use. The default is GET.
                      type: string
                      enum:
                        - GET
                        - HEAD
                        - POST
                        - PUT
                        - PATCH
                        - DELETE
                        - OPTIONS
                    headers:
                      description: Further headers for the server. Each replaces Postern's own of its name.
                      minItems: 1
                      maxItems: 32
                      type: array
                      items:
                        description: A header. It is left out if its value comes out empty.
                        type: object
                        required:
                          - name
                          - template
                        properties:
                          name:
                            description: Its name.
                            minLength: 1
                            maxLength: 256
                            pattern: ^[A-Za-z0-9-]+$
                            type: string
                          template:
                            description: Its value. It is a template, so {Host} or {URI} stands for that value of the request.
                            minLength: 0
                            maxLength: 4096
                            type: string
                    unverifiedTLS:
                      description: Uses TLS to the backendRef, and accepts any certificate. The operator must allow it.
                      type: boolean
                    strict:
                      description: Passes on only the status of a 401 or a 403, and WWW-Authenticate. Any other refusal becomes 500.
                      type: boolean
                    signInLocation:
                      description: Where to send every client that the server answers with 401, in place of signInURL. It is a template, so {Host} or {URI} stands for that value of the request.
                      minLength: 1
                      maxLength: 4096
                      type: string
                    path:
                      description: The path to request, with any query. The default is /.
                      minLength: 1
                      maxLength: 1024
                      pattern: ^/[!-~]*$
                      type: string
                    signInURL:
                      description: Where to send a client when the server answers 401. The URL that it wanted is added as the parameter rd.
                      minLength: 1
                      maxLength: 2048
                      pattern: ^(https?:/)?/[!-~]*$
                      type: string
                    identityHeaders:
                      description: Headers to copy from the server's answer to the request. The client's own copies are removed.
                      minItems: 1
                      maxItems: 64
                      type: array
                      items:
                        description: A header.
                        minLength: 1
                        maxLength: 256
                        pattern: ^[A-Za-z0-9-]+$
                        type: string
                  description: Asks a server about each request, with its headers and without its body. Any 2xx lets it in.
                  x-kubernetes-validations:
                    - rule: has(self.backendRef) || has(self.url)
                      message: set backendRef, url or both
                    - rule: "(has(self.path) ? 1 : 0) + (has(self.url) ? 1 : 0) <= 1"
                      message: set only one of path, url
                    - rule: "(has(self.signInURL) ? 1 : 0) + (has(self.signInLocation) ? 1 : 0) <= 1"
                      message: set only one of signInURL, signInLocation
                satisfy:
                  description: With Any, a request need pass only one of this policy's ip, basicAuth, apiKeys, jwt and forwardAuth. The default is All.
                  type: string
                  enum:
                    - All
                    - Any
                exemptPaths:
                  description: Path prefixes that this policy's access rules and rate limits leave open, such as /.well-known/acme-challenge.
                  minItems: 1
                  maxItems: 32
                  type: array
                  items:
                    description: A prefix of whole segments.
                    minLength: 1
                    maxLength: 1024
                    pattern: ^(/[A-Za-z0-9._~-]*)+$
                    type: string
                exemptNamespaces:
                  description: The namespaces whose policies may use skipInheritedAccess to lift this policy's access rules and rate limits.
                  minItems: 1
                  maxItems: 64
                  type: array
                  items:
                    description: A namespace.
                    minLength: 1
                    maxLength: 63
                    type: string
                skipInheritedAccess:
                  description: Skips the access rules and rate limits of wider policies that list this namespace in exemptNamespaces.
                  type: boolean
                locked:
                  description: The settings of this policy that narrower policies, routes and Ingresses may tighten but not loosen. While a locked setting is invalid, the policy's targets answer 500.
                  minItems: 1
                  maxItems: 5
                  type: array
                  items:
                    description: A setting.
                    type: string
                    enum:
                      - httpsRedirect
                      - maxRequestSize
                      - responseHeaders
                      - hsts
                      - timeouts
                maxRequestSize:
                  description: The largest request body, in bytes or as in 10Mi. A larger one gets 413. Nothing is buffered. 0 means no limit.
                  anyOf:
                    - type: integer
                    - type: string
                  pattern: ^[0-9]{1,9}([KMG]i|[kMG])?$
                  x-kubernetes-int-or-string: true
                compression:
                  type: object
                  properties:
                    enabled:
                      description: False turns off an inherited setting.
                      type: boolean
                    encodings:
                      description: In order of preference. The default is br, then gzip.
                      minItems: 1
                      maxItems: 3
                      type: array
                      items:
                        description: An encoding.
                        type: string
                        enum:
                          - br
                          - gzip
                          - zstd
                    contentTypes:
                      description: The types to compress. The default is the common kinds of text, without event streams.
                      minItems: 1
                      maxItems: 64
                      type: array
                      items:
                        description: A type, such as text/html.
                        minLength: 1
                        maxLength: 256
                        pattern: ^[!-~]+$
                        type: string
                  description: Compresses responses for the clients that accept it.
                rewrite:
                  description: Replaces each path that begins with a match for a pattern, unless its rule has a URLRewrite of the path. The query stays.
                  type: object
                  required:
                    - replacement
                  properties:
                    replacement:
                      description: The new path. $1 to $9 are what the pattern's groups captured.
                      minLength: 1
                      maxLength: 1024
                      pattern: ^[/$]
                      type: string
                    pattern:
                      description: RE2. It must match from the start of the path, and need not reach the end. By default, each rule's own RegularExpression path, and the path of a RequestRedirect is then replaced too.
                      minLength: 1
                      maxLength: 1024
                      type: string
                slashes:
                  type: object
                  properties:
                    repeated:
                      description: For //. The default is Keep. Merge makes them one, and Reject answers 400. MatchMerged matches as if they were one, and forwards the path as it is.
                      type: string
                      enum:
                        - Keep
                        - MatchMerged
                        - Merge
                        - Reject
                    escaped:
                      description: For %2F and %5C. The default is Keep. Decode turns them into slashes, and Reject answers 400. MatchDecoded matches as if %2F were a slash, and forwards the path as it is.
                      type: string
                      enum:
                        - Keep
                        - MatchDecoded
                        - Decode
                        - Reject
                  description: What to do with unusual slashes in a path. A path that is changed is matched again.
                respond:
                  description: Sends a fixed response to requests that pass the access rules.
                  type: object
                  required:
                    - statusCode
                  properties:
                    statusCode:
                      description: The status.
                      minimum: 200
                      maximum: 599
                      type: integer
                    body:
                      description: The body.
                      minLength: 1
                      maxLength: 16384
                      type: string
                    contentType:
                      description: The body's type. The default is text/plain, or text/html for an error page.
                      minLength: 1
                      maxLength: 256
                      pattern: ^[!-~][ -~]*$
                      type: string
                    location:
                      description: The Location header, for a redirect. It is a template, so {Host} or {URI} stands for that value of the request.
                      minLength: 1
                      maxLength: 4096
                      type: string
                    dropTrailingSlash:
                      description: Drops a slash from the end of Location, unless a query follows it.
                      type: boolean
                    lastResort:
                      description: Makes the rule take only the requests that no other rule for its hostname takes. It then protects no path.
                      type: boolean
                errorPages:
                  description: Replaces the body of errors, the backend's and the proxy's own, and keeps their status. An empty list turns off inherited pages.
                  maxItems: 8
                  type: array
                  items:
                    description: A page.
                    type: object
                    required:
                      - codes
                    properties:
                      codes:
                        description: The status codes for this page.
                        minItems: 1
                        maxItems: 64
                        type: array
                        items:
                          description: A status code.
                          minimum: 400
                          maximum: 599
                          type: integer
                      body:
                        description: The body.
                        minLength: 1
                        maxLength: 16384
                        type: string
                      contentType:
                        description: The body's type. The default is text/plain, or text/html for an error page.
                        minLength: 1
                        maxLength: 256
                        pattern: ^[!-~][ -~]*$
                        type: string
                      backendRef:
                        description: A server to fetch the page from. It gets the status in X-Code.
                        type: object
                        required:
                          - name
                        properties:
                          name:
                            description: Its name.
                            minLength: 1
                            maxLength: 253
                            type: string
                          group:
                            description: Its API group.
                            default: ""
                            maxLength: 253
                            type: string
                          kind:
                            description: Service or XBackend.
                            minLength: 1
                            maxLength: 63
                            type: string
                            default: Service
                          namespace:
                            description: Its namespace. Another namespace needs a ReferenceGrant.
                            minLength: 1
                            maxLength: 63
                            type: string
                          port:
                            description: A Service's port.
                            minimum: 1
                            maximum: 65535
                            type: integer
                        x-kubernetes-validations:
                          - rule: self.kind != 'Service' || has(self.port)
                            message: a Service needs a port
                      path:
                        description: The path to fetch. The default is /.
                        minLength: 1
                        maxLength: 1024
                        pattern: ^(/[A-Za-z0-9._~-]*)+$
                        type: string
                      headers:
                        description: Further headers for the server. Each replaces Postern's own of its name.
                        minItems: 1
                        maxItems: 16
                        type: array
                        items:
                          description: A header. It is left out if its value comes out empty.
                          type: object
                          required:
                            - name
                            - template
                          properties:
                            name:
                              description: Its name.
                              minLength: 1
                              maxLength: 256
                              pattern: ^[A-Za-z0-9-]+$
                              type: string
                            template:
                              description: Its value. It is a template, so {Host} or {URI} stands for that value of the request.
                              minLength: 0
                              maxLength: 4096
                              type: string
                      proxied:
                        description: Sends the server the request's query too, and answers with the server's status, whatever it is.
                        type: boolean
                      statusCode:
                        description: The status to answer with. By default, the error's own.
                        minimum: 200
                        maximum: 599
                        type: integer
                    x-kubernetes-validations:
                      - rule: has(self.body) != has(self.backendRef)
                        message: set either body or backendRef
                httpsRedirect:
                  type: object
                  properties:
                    enabled:
                      description: False turns off an inherited setting.
                      type: boolean
                    statusCode:
                      description: The default is 308.
                      type: integer
                      enum:
                        - 301
                        - 302
                        - 307
                        - 308
                    port:
                      description: The port to send clients to, if it is not the HTTPS listener's port.
                      minimum: 1
                      maximum: 65535
                      type: integer
                    dropTrailingSlash:
                      description: Drops a slash from the end of Location, unless a query follows it.
                      type: boolean
                    acmeChallenges:
                      description: What to do with their paths. The default is Serve.
                      type: string
                      enum:
                        - Serve
                        - Redirect
                  description: Redirects plain HTTP to HTTPS, for the hosts that have routes on an HTTPS listener. ACME challenges are left alone.
                hsts:
                  type: object
                  properties:
                    enabled:
                      description: False turns off an inherited setting.
                      type: boolean
                    maxAgeSeconds:
                      description: How long browsers keep to HTTPS. The default is a year.
                      minimum: 0
                      maximum: 2147483647
                      type: integer
                    includeSubDomains:
                      description: Whether that holds for the hosts below this one too.
                      type: boolean
                    preload:
                      description: Whether browsers may ship with the host on their list.
                      type: boolean
                  description: Sends Strict-Transport-Security with the responses of HTTPS listeners.
                cors:
                  description: Adds CORS headers to every response, and answers OPTIONS from an allowed origin with 204, before the access rules. Unlike the CORS filter, it passes on the OPTIONS of other origins, and never replaces * by the origin.
                  type: object
                  required:
                    - allowOrigins
                  properties:
                    allowOrigins:
                      description: The origins to allow, or only * for all. In a host, * stands for one label.
                      minItems: 1
                      maxItems: 256
                      type: array
                      items:
                        description: An origin.
                        minLength: 1
                        maxLength: 253
                        pattern: ^[!-~]+$
                        type: string
                    allowMethods:
                      description: The value of Access-Control-Allow-Methods.
                      minLength: 1
                      maxLength: 4096
                      pattern: ^[ -~]+$
                      type: string
                    allowHeaders:
                      description: The value of Access-Control-Allow-Headers.
                      minLength: 1
                      maxLength: 4096
                      pattern: ^[ -~]+$
                      type: string
                    exposeHeaders:
                      description: The value of Access-Control-Expose-Headers.
                      minLength: 1
                      maxLength: 4096
                      pattern: ^[ -~]+$
                      type: string
                    allowCredentials:
                      description: Whether pages may send cookies and passwords.
                      type: boolean
                    maxAgeSeconds:
                      description: How long a browser may keep the answer to OPTIONS.
                      minimum: 0
                      maximum: 2147483647
                      type: integer
                backendHost:
                  description: The Host for the backend, unless the rule has a URLRewrite of it. If it comes out empty, the client's stays. It is a template, so {Host} or {URI} stands for that value of the request.
                  minLength: 1
                  maxLength: 4096
                  type: string
                responseRewrites:
                  type: object
                  properties:
                    location:
                      description: For the start of Location. The first that fits is used.
                      minItems: 1
                      maxItems: 8
                      type: array
                      items:
                        description: A replacement.
                        type: object
                        required:
                          - from
                          - to
                        properties:
                          from:
                            description: The text to replace.
                            minLength: 1
                            maxLength: 1024
                            pattern: ^[!-~]+$
                            type: string
                          to:
                            description: The new text. It is a template, so {Host} or {URI} stands for that value of the request.
                            minLength: 1
                            maxLength: 4096
                            type: string
                    cookieDomain:
                      description: For the whole Domain of a cookie, in any case. The first that fits is used.
                      minItems: 1
                      maxItems: 8
                      type: array
                      items:
                        description: A replacement.
                        type: object
                        required:
                          - from
                          - to
                        properties:
                          from:
                            description: The text to replace.
                            minLength: 1
                            maxLength: 1024
                            pattern: ^[!-~]+$
                            type: string
                          to:
                            description: The new text. It is a template, so {Host} or {URI} stands for that value of the request.
                            minLength: 1
                            maxLength: 4096
                            type: string
                    cookiePath:
                      description: For the start of a cookie's Path. The first that fits is used.
                      minItems: 1
                      maxItems: 8
                      type: array
                      items:
                        description: A replacement.
                        type: object
                        required:
                          - from
                          - to
                        properties:
                          from:
                            description: The text to replace.
                            minLength: 1
                            maxLength: 1024
                            pattern: ^[!-~]+$
                            type: string
                          to:
                            description: The new text. It is a template, so {Host} or {URI} stands for that value of the request.
                            minLength: 1
                            maxLength: 4096
                            type: string
                  description: Rewrites addresses in a backend's response.
                successHeaders:
                  description: Headers to add to responses with a status of 200, 201, 204, 206 or a redirect's.
                  minItems: 1
                  maxItems: 64
                  type: array
                  items:
                    description: A header. It is left out if its value comes out empty.
                    type: object
                    required:
                      - name
                      - template
                    properties:
                      name:
                        description: Its name.
                        minLength: 1
                        maxLength: 256
                        pattern: ^[A-Za-z0-9-]+$
                        type: string
                      template:
                        description: Its value. It is a template, so {Host} or {URI} stands for that value of the request.
                        minLength: 0
                        maxLength: 4096
                        type: string
                retry:
                  description: Tries a request again, unless its rule has a retry of its own. One that no backend received is always safe to retry.
                  type: object
                  required:
                    - attempts
                  properties:
                    attempts:
                      description: The most tries after the first.
                      minimum: 0
                      maximum: 100
                      type: integer
                    codes:
                      description: Statuses of the backend that are retried too.
                      minItems: 1
                      maxItems: 16
                      type: array
                      items:
                        description: A status code.
                        minimum: 400
                        maximum: 599
                        type: integer
                    onReset:
                      description: Whether to retry when the backend closes the connection without an answer.
                      type: boolean
                    anyMethod:
                      description: Also retries a POST, PATCH or LOCK that the backend has received.
                      type: boolean
                fallback:
                  description: Takes the requests of each backend that is missing or has no ready endpoint.
                  type: object
                  required:
                    - backendRef
                  properties:
                    backendRef:
                      description: The backend to use instead.
                      type: object
                      required:
                        - name
                      properties:
                        name:
                          description: Its name.
                          minLength: 1
                          maxLength: 253
                          type: string
                        group:
                          description: Its API group.
                          default: ""
                          maxLength: 253
                          type: string
                        kind:
                          description: Service or XBackend.
                          minLength: 1
                          maxLength: 63
                          type: string
                          default: Service
                        namespace:
                          description: Its namespace. Another namespace needs a ReferenceGrant.
                          minLength: 1
                          maxLength: 63
                          type: string
                        port:
                          description: A Service's port.
                          minimum: 1
                          maximum: 65535
                          type: integer
                      x-kubernetes-validations:
                        - rule: self.kind != 'Service' || has(self.port)
                          message: a Service needs a port
                    headers:
                      description: Headers to set while it has replaced all of a rule's backends.
                      minItems: 1
                      maxItems: 16
                      type: array
                      items:
                        description: A header.
                        type: object
                        required:
                          - name
                        properties:
                          name:
                            description: Its name.
                            minLength: 1
                            maxLength: 256
                            pattern: ^[A-Za-z0-9-]+$
                            type: string
                          value:
                            description: Its value.
                            minLength: 1
                            maxLength: 4096
                            type: string
                          from:
                            description: Takes the value from the request instead.
                            type: string
                            enum:
                              - ClientAddress
                              - Host
                              - Port
                              - Scheme
                              - RequestID
                          template:
                            description: Its value. It is a template, so {Host} or {URI} stands for that value of the request.
                            minLength: 1
                            maxLength: 4096
                            type: string
                          ifAbsent:
                            description: Leaves a header of this name alone if there is one.
                            type: boolean
                        x-kubernetes-validations:
                          - rule: "(has(self.value) ? 1 : 0) + (has(self.from) ? 1 : 0) + (has(self.template) ? 1 : 0) == 1"
                            message: set one of value, from and template
                statusCodes:
                  type: object
                  properties:
                    invalid:
                      description: For a missing backend, and while an invalid setting of this policy closes its targets. The default is 500.
                      type: integer
                      enum:
                        - 500
                        - 503
                    unreachable:
                      description: For a backend that refuses or closes the connection. The default is 503.
                      type: integer
                      enum:
                        - 502
                        - 503
                  description: The status of some answers that the proxy gives itself.
                requestHeaders:
                  type: object
                  properties:
                    set:
                      description: Headers to set, in place of any that are there.
                      minItems: 1
                      maxItems: 64
                      type: array
                      items:
                        description: A header.
                        type: object
                        required:
                          - name
                        properties:
                          name:
                            description: Its name.
                            minLength: 1
                            maxLength: 256
                            pattern: ^[A-Za-z0-9-]+$
                            type: string
                          value:
                            description: Its value.
                            minLength: 1
                            maxLength: 4096
                            type: string
                          from:
                            description: Takes the value from the request instead.
                            type: string
                            enum:
                              - ClientAddress
                              - Host
                              - Port
                              - Scheme
                              - RequestID
                          template:
                            description: Its value. It is a template, so {Host} or {URI} stands for that value of the request.
                            minLength: 1
                            maxLength: 4096
                            type: string
                          ifAbsent:
                            description: Leaves a header of this name alone if there is one.
                            type: boolean
                        x-kubernetes-validations:
                          - rule: "(has(self.value) ? 1 : 0) + (has(self.from) ? 1 : 0) + (has(self.template) ? 1 : 0) == 1"
                            message: set one of value, from and template
                    add:
                      description: Headers to add to any that are there.
                      minItems: 1
                      maxItems: 64
                      type: array
                      items:
                        description: A header.
                        type: object
                        required:
                          - name
                        properties:
                          name:
                            description: Its name.
                            minLength: 1
                            maxLength: 256
                            pattern: ^[A-Za-z0-9-]+$
                            type: string
                          value:
                            description: Its value.
                            minLength: 1
                            maxLength: 4096
                            type: string
                          from:
                            description: Takes the value from the request instead.
                            type: string
                            enum:
                              - ClientAddress
                              - Host
                              - Port
                              - Scheme
                              - RequestID
                          template:
                            description: Its value. It is a template, so {Host} or {URI} stands for that value of the request.
                            minLength: 1
                            maxLength: 4096
                            type: string
                          ifAbsent:
                            description: Leaves a header of this name alone if there is one.
                            type: boolean
                        x-kubernetes-validations:
                          - rule: "(has(self.value) ? 1 : 0) + (has(self.from) ? 1 : 0) + (has(self.template) ? 1 : 0) == 1"
                            message: set one of value, from and template
                    remove:
                      description: Headers to remove.
                      minItems: 1
                      maxItems: 64
                      type: array
                      items:
                        description: A header.
                        minLength: 1
                        maxLength: 256
                        pattern: ^[A-Za-z0-9-]+$
                        type: string
                  description: Changes the headers of requests, before a narrower policy and the rule's filters do.
                responseHeaders:
                  type: object
                  properties:
                    set:
                      description: Headers to set, in place of any that are there.
                      minItems: 1
                      maxItems: 64
                      type: array
                      items:
                        description: A header.
                        type: object
                        required:
                          - name
                        properties:
                          name:
                            description: Its name.
                            minLength: 1
                            maxLength: 256
                            pattern: ^[A-Za-z0-9-]+$
                            type: string
                          value:
                            description: Its value.
                            minLength: 1
                            maxLength: 4096
                            type: string
                          from:
                            description: Takes the value from the request instead.
                            type: string
                            enum:
                              - ClientAddress
                              - Host
                              - Port
                              - Scheme
                              - RequestID
                          template:
                            description: Its value. It is a template, so {Host} or {URI} stands for that value of the request.
                            minLength: 1
                            maxLength: 4096
                            type: string
                          ifAbsent:
                            description: Leaves a header of this name alone if there is one.
                            type: boolean
                        x-kubernetes-validations:
                          - rule: "(has(self.value) ? 1 : 0) + (has(self.from) ? 1 : 0) + (has(self.template) ? 1 : 0) == 1"
                            message: set one of value, from and template
                    add:
                      description: Headers to add to any that are there.
                      minItems: 1
                      maxItems: 64
                      type: array
                      items:
                        description: A header.
                        type: object
                        required:
                          - name
                        properties:
                          name:
                            description: Its name.
                            minLength: 1
                            maxLength: 256
                            pattern: ^[A-Za-z0-9-]+$
                            type: string
                          value:
                            description: Its value.
                            minLength: 1
                            maxLength: 4096
                            type: string
                          from:
                            description: Takes the value from the request instead.
                            type: string
                            enum:
                              - ClientAddress
                              - Host
                              - Port
                              - Scheme
                              - RequestID
                          template:
                            description: Its value. It is a template, so {Host} or {URI} stands for that value of the request.
                            minLength: 1
                            maxLength: 4096
                            type: string
                          ifAbsent:
                            description: Leaves a header of this name alone if there is one.
                            type: boolean
                        x-kubernetes-validations:
                          - rule: "(has(self.value) ? 1 : 0) + (has(self.from) ? 1 : 0) + (has(self.template) ? 1 : 0) == 1"
                            message: set one of value, from and template
                    remove:
                      description: Headers to remove.
                      minItems: 1
                      maxItems: 64
                      type: array
                      items:
                        description: A header.
                        minLength: 1
                        maxLength: 256
                        pattern: ^[A-Za-z0-9-]+$
                        type: string
                  description: Changes the headers of responses, before a narrower policy and the rule's filters do.
                timeouts:
                  type: object
                  properties:
                    request:
                      description: How long a backend may take, from the end of the request to the end of its response, with all retries. It is for rules whose own timeouts do not limit that. The default, 0s, means no limit.
                      minLength: 1
                      maxLength: 28
                      pattern: ^([0-9]{1,5}(h|m|s|ms)){1,4}$
                      type: string
                    idle:
                      description: "How long a request or a TCP connection may pass no data. The default is the ProxyConfig's: 5m, or 1h for TCP. 0s means no limit."
                      minLength: 1
                      maxLength: 28
                      pattern: ^([0-9]{1,5}(h|m|s|ms)){1,4}$
                      type: string
                    connect:
                      description: How long connecting to a backend may take. The default is 5s.
                      minLength: 1
                      maxLength: 28
                      pattern: ^([0-9]{1,5}(h|m|s|ms)){1,4}$
                      type: string
                    keepAlive:
                      description: How long an unused connection to a backend is kept. The default is 4s. Keep it below the backend's own. 0s means no limit.
                      minLength: 1
                      maxLength: 28
                      pattern: ^([0-9]{1,5}(h|m|s|ms)){1,4}$
                      type: string
                  description: Timeouts, each inherited separately.
                loadBalancing:
                  type: object
                  properties:
                    algorithm:
                      description: The default is LeastRequest.
                      type: string
                      enum:
                        - LeastRequest
                        - RoundRobin
                    consistentHash:
                      type: object
                      properties:
                        header:
                          description: Hashes this header.
                          minLength: 1
                          maxLength: 256
                          pattern: ^[A-Za-z0-9-]+$
                          type: string
                        cookie:
                          description: Hashes this cookie.
                          minLength: 1
                          maxLength: 256
                          pattern: ^[A-Za-z0-9._-]+$
                          type: string
                        queryParam:
                          description: Hashes this query parameter.
                          minLength: 1
                          maxLength: 256
                          pattern: ^[!-~]+$
                          type: string
                        uri:
                          description: Hashes the path with the query.
                          type: boolean
                      description: Sends equal values to one endpoint, and moves few of them when endpoints change. With no field, and for TCP, the value is the client's address.
                      x-kubernetes-validations:
                        - rule: "(has(self.header) ? 1 : 0) + (has(self.cookie) ? 1 : 0) + (has(self.queryParam) ? 1 : 0) + (has(self.uri) ? 1 : 0) <= 1"
                          message: set only one of header, cookie, queryParam, uri
                    cookieAffinity:
                      type: object
                      properties:
                        name:
                          description: The cookie's name. By default each rule has its own.
                          minLength: 1
                          maxLength: 128
                          pattern: ^[A-Za-z0-9._-]+$
                          type: string
                        lifetime:
                          description: How long the cookie lasts. By default, until the browser closes.
                          minLength: 1
                          maxLength: 28
                          pattern: ^([0-9]{1,5}(h|m|s|ms)){1,4}$
                          type: string
                        path:
                          description: The cookie's Path. The default is /.
                          minLength: 1
                          maxLength: 1024
                          pattern: ^/[!-:<-~]*$
                          type: string
                        domain:
                          description: The cookie's Domain.
                          minLength: 1
                          maxLength: 253
                          pattern: ^[A-Za-z0-9._-]+$
                          type: string
                        sameSite:
                          description: The cookie's SameSite.
                          type: string
                          enum:
                            - Strict
                            - Lax
                            - None
                        secure:
                          description: Marks the cookie Secure over plain HTTP too.
                          type: boolean
                      description: Keeps each client on its endpoint, by a cookie that the proxy sets.
                  description: How an endpoint is chosen. Set one field.
                  x-kubernetes-validations:
                    - rule: "(has(self.algorithm) ? 1 : 0) + (has(self.consistentHash) ? 1 : 0) + (has(self.cookieAffinity) ? 1 : 0) <= 1"
                      message: set only one of algorithm, consistentHash, cookieAffinity
                healthCheck:
                  type: object
                  properties:
                    enabled:
                      description: False turns off an inherited setting.
                      type: boolean
                    path:
                      description: The path that must answer 2xx. Without one, and for TCP, a probe only connects.
                      minLength: 1
                      maxLength: 1024
                      pattern: ^/[!-~]*$
                      type: string
                    host:
                      description: The probe's Host. The default is the BackendTLSPolicy's hostname, or else NAME.NAMESPACE.svc.
                      minLength: 1
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                      type: string
                    interval:
                      description: The time between probes, at least 100ms. The default is 5s.
                      minLength: 1
                      maxLength: 28
                      pattern: ^([0-9]{1,5}(h|m|s|ms)){1,4}$
                      type: string
                    timeout:
                      description: How long a probe may take, at most 10s. The default is 2s.
                      minLength: 1
                      maxLength: 28
                      pattern: ^([0-9]{1,5}(h|m|s|ms)){1,4}$
                      type: string
                    unhealthyThreshold:
                      description: Failed probes in a row that remove an endpoint. The default is 3.
                      minimum: 1
                      maximum: 100
                      type: integer
                    healthyThreshold:
                      description: Passed probes that bring it back. The default is 1.
                      minimum: 1
                      maximum: 100
                      type: integer
                  description: Has each proxy probe each endpoint, and use only those that pass. If none does, it uses all.
                outlierEjection:
                  type: object
                  properties:
                    enabled:
                      description: False turns off an inherited setting.
                      type: boolean
                    consecutiveErrors:
                      description: 5xx answers or failed connections in a row that eject an endpoint. The default is 5.
                      minimum: 1
                      maximum: 1000
                      type: integer
                    duration:
                      description: How long a first ejection lasts, at least 1s. It grows with each repeat, up to tenfold. The default is 30s.
                      minLength: 1
                      maxLength: 28
                      pattern: ^([0-9]{1,5}(h|m|s|ms)){1,4}$
                      type: string
                    maxPercent:
                      description: The largest share of the endpoints that may be ejected. The default is 50.
                      minimum: 1
                      maximum: 100
                      type: integer
                  description: Ejects an endpoint for a while when its requests keep failing.
                connectionLimits:
                  type: object
                  properties:
                    maxConnections:
                      description: Open connections. Further requests wait for one, and further TCP connections are closed.
                      minimum: 1
                      maximum: 1000000
                      type: integer
                    maxPendingRequests:
                      description: Requests that wait for a connection.
                      minimum: 1
                      maximum: 1000000
                      type: integer
                    maxRequests:
                      description: Requests under way.
                      minimum: 1
                      maximum: 1000000
                      type: integer
                  description: Limits for each backend and proxy. Past them a request gets 503. The default of each is 1,000,000.
                preferZone:
                  description: Has each proxy use the endpoints whose EndpointSlice hint names its zone, while there are any.
                  type: boolean
                unverifiedTLS:
                  description: Uses TLS to backends that have no BackendTLSPolicy, and accepts any certificate. The operator must allow it.
                  type: boolean
                backendTLS:
                  type: object
                  properties:
                    serverName:
                      description: The name to send in SNI, which the backend's certificate must have.
                      minLength: 1
                      maxLength: 253
                      pattern: ^[A-Za-z0-9._-]+$
                      type: string
                    caRef:
                      description: An object whose key ca.crt holds the CAs to trust. Without it, any certificate is accepted, which the operator must allow.
                      type: object
                      required:
                        - name
                      properties:
                        name:
                          description: Its name.
                          minLength: 1
                          maxLength: 253
                          type: string
                        kind:
                          description: Its kind.
                          type: string
                          enum:
                            - ConfigMap
                            - Secret
                          default: ConfigMap
                        namespace:
                          description: Its namespace. Another namespace needs a ReferenceGrant.
                          minLength: 1
                          maxLength: 63
                          type: string
                    clientCertificateRef:
                      description: A TLS Secret with the certificate to show to the backend.
                      type: object
                      required:
                        - name
                      properties:
                        name:
                          description: Its name.
                          minLength: 1
                          maxLength: 253
                          type: string
                        namespace:
                          description: Its namespace. Another namespace needs a ReferenceGrant.
                          minLength: 1
                          maxLength: 63
                          type: string
                  description: Uses TLS to backends that have no BackendTLSPolicy, with these settings.
                  x-kubernetes-validations:
                    - rule: "!has(self.caRef) || has(self.serverName)"
                      message: caRef needs a serverName
                backendProtocol:
                  description: HTTP2 speaks HTTP/2 to Services, whatever their appProtocol. The default is Auto.
                  type: string
                  enum:
                    - Auto
                    - HTTP2
                useClusterIP:
                  description: Sends traffic to a Service's cluster IP, and not to its endpoints, as some service meshes need.
                  type: boolean
              x-kubernetes-validations:
                - rule: has(self.targetSelectors) || has(self.targetRefs) && size(self.targetRefs) > 0
                  message: set targetRefs or targetSelectors
                - rule: "!has(self.exemptPaths) && !has(self.exemptNamespaces) || has(self.clientCertificate) || has(self.ip) || has(self.rateLimits) || has(self.basicAuth) || has(self.apiKeys) || has(self.oidc) || has(self.jwt) || has(self.forwardAuth)"
                  message: exemptPaths and exemptNamespaces lift only this policy's own access rules, and it has none; move them to the policy that has
                - rule: "!has(self.locked) || !('httpsRedirect' in self.locked) || has(self.httpsRedirect)"
                  message: locked has httpsRedirect, which this policy does not set; set it here, or remove it from locked
                - rule: "!has(self.locked) || !('maxRequestSize' in self.locked) || has(self.maxRequestSize)"
                  message: locked has maxRequestSize, which this policy does not set; set it here, or remove it from locked
                - rule: "!has(self.locked) || !('responseHeaders' in self.locked) || has(self.responseHeaders)"
                  message: locked has responseHeaders, which this policy does not set; set it here, or remove it from locked
                - rule: "!has(self.locked) || !('hsts' in self.locked) || has(self.hsts)"
                  message: locked has hsts, which this policy does not set; set it here, or remove it from locked
                - rule: "!has(self.locked) || !('timeouts' in self.locked) || has(self.timeouts)"
                  message: locked has timeouts, which this policy does not set; set it here, or remove it from locked
                - rule: "!has(self.rateLimits) || self.rateLimits.all(limit, !has(limit.claim)) || has(self.jwt) || has(self.oidc) && (has(self.oidc.requiredClaims) || has(self.oidc.claimHeaders))"
                  message: a rate limit by claim needs jwt in the same policy, or oidc with requiredClaims or claimHeaders
            status:
              type: object
              properties:
                ancestors:
                  description: An entry for each Gateway that it affects, and for each target that is missing.
                  maxItems: 16
                  type: array
                  items:
                    type: object
                    properties:
                      ancestorRef:
                        description: The Gateway, the missing target, or the policy itself if it selects no route.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      controllerName:
                        description: Who wrote the entry.
                        type: string
                      conditions:
                        description: Accepted, ResolvedRefs and any warning.
                        maxItems: 8
                        type: array
                        items:
                          description: A condition.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                    description: As in the Gateway API's PolicyAncestorStatus.
                issuers:
                  description: The issuers that Postern has asked for their endpoints.
                  maxItems: 2
                  type: array
                  items:
                    type: object
                    properties:
                      issuer:
                        description: The issuer.
                        type: string
                      authorizationURL:
                        description: Its authorization endpoint.
                        type: string
                      tokenURL:
                        description: Its token endpoint.
                        type: string
                      endSessionURL:
                        description: Its logout endpoint.
                        type: string
                      jwksURL:
                        description: Its keys.
                        type: string
                    description: What the issuer last said of itself. It is used while the issuer cannot be reached.
                protected:
                  description: What the policy's routes, listeners and ListenerSets take. If one goes missing, that traffic stays protected until the policy is edited or deleted.
                  type: object
                  required:
                    - observedGeneration
                    - targets
                  properties:
                    observedGeneration:
                      description: The generation of the policy that this is for.
                      type: integer
                    targets:
                      description: An entry for each of targetRefs, for the route of each rule that is missing, and for the selected routes that went missing last.
                      maxItems: 32
                      type: array
                      items:
                        description: The traffic that one target takes, or last took.
                        type: object
                        required:
                          - target
                          - listeners
                        properties:
                          target:
                            description: Its kind, namespace and name.
                            type: string
                          listeners:
                            description: Where it is served.
                            type: array
                            items:
                              description: A listener.
                              type: object
                              required:
                                - gateway
                                - port
                                - hostname
                              properties:
                                gateway:
                                  description: Its Gateway's namespace and name.
                                  type: string
                                port:
                                  description: Its port, as in tcp-443.
                                  type: string
                                hostname:
                                  description: Its hostname, or * for any.
                                  type: string
                          sectionName:
                            description: The rule or listener.
                            type: string
                          selected:
                            description: Set for a route that the policy selected by its labels.
                            type: object
                            required:
                              - kind
                              - name
                            properties:
                              kind:
                                description: Its kind.
                                type: string
                              name:
                                description: Its name.
                                type: string
                          missing:
                            description: Whether the target is gone.
                            type: boolean
                          hostnames:
                            description: A route's hostnames.
                            type: array
                            items:
                              description: A hostname, or * for any.
                              type: string
                          createdAt:
                            description: When a route was created. Of two equal matches, the older route's wins.
                            type: string
                          matches:
                            description: A route's matches. Without them, all its requests count.
                            type: array
                            items:
                              description: One match of a rule.
                              type: object
                              required:
                                - path
                              properties:
                                path:
                                  description: Its path.
                                  type: object
                                  required:
                                    - type
                                    - value
                                  properties:
                                    type:
                                      description: How to compare.
                                      type: string
                                      enum:
                                        - exact
                                        - prefix
                                        - regex
                                    value:
                                      description: The value.
                                      type: string
                                method:
                                  description: Its method.
                                  type: string
                                headers:
                                  description: Its headers.
                                  type: array
                                  items:
                                    description: A condition.
                                    type: object
                                    required:
                                      - name
                                      - type
                                      - value
                                    properties:
                                      name:
                                        description: The name.
                                        type: string
                                      type:
                                        description: How to compare.
                                        type: string
                                        enum:
                                          - exact
                                          - regex
                                      value:
                                        description: The value.
                                        type: string
                                queryParams:
                                  description: Its query parameters.
                                  type: array
                                  items:
                                    description: A condition.
                                    type: object
                                    required:
                                      - name
                                      - type
                                      - value
                                    properties:
                                      name:
                                        description: The name.
                                        type: string
                                      type:
                                        description: How to compare.
                                        type: string
                                        enum:
                                          - exact
                                          - regex
                                      value:
                                        description: The value.
                                        type: string
                                grpc:
                                  description: Set if it matches only gRPC. The lengths give its precedence.
                                  type: object
                                  required:
                                    - serviceLength
                                    - methodLength
                                  properties:
                                    serviceLength:
                                      description: Of the service.
                                      type: integer
                                    methodLength:
                                      description: Of the method.
                                      type: integer
                          backends:
                            description: A route's backends.
                            type: array
                            items:
                              description: Its kind, namespace and name.
                              type: string
                          neighbours:
                            description: The rules or listeners of the namespace that have precedence over it.
                            type: array
                            items:
                              description: A hash of its hostname and match.
                              type: string
              description: What came of the policy.
          required:
            - spec
