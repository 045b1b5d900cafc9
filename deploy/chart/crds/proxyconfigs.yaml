# Generated from api/v1alpha1 by `make golden`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: proxyconfigs.postern.dev
spec:
  group: postern.dev
  scope: Namespaced
  names:
    kind: ProxyConfig
    plural: proxyconfigs
    singular: proxyconfig
    categories:
      - postern
  versions:
    - name: v1alpha1
      served: true
      storage: true
      additionalPrinterColumns:
        - name: Replicas
          type: integer
          jsonPath: .spec.replicas
        - name: Service
          type: string
          jsonPath: .spec.service.type
        - name: Image
          type: string
          jsonPath: .spec.image
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          description: Settings for the proxies of a Gateway, or of every Gateway of a class.
          type: object
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              type: object
              properties:
                replicas:
                  description: How many proxies to run. If this is left out, Postern starts two, and then leaves the count to whoever scales them.
                  minimum: 0
                  maximum: 1000
                  type: integer
                autoscaling:
                  type: object
                  properties:
                    minReplicas:
                      description: The fewest proxies. The default is 2, or maxReplicas if that is less.
                      minimum: 1
                      maximum: 1000
                      type: integer
                    maxReplicas:
                      description: The most proxies. The default is 10, or minReplicas if that is more.
                      minimum: 1
                      maximum: 1000
                      type: integer
                    targetCPUUtilizationPercentage:
                      description: The CPU use to aim for. The default is 70.
                      minimum: 1
                      maximum: 10000
                      type: integer
                  description: Scales the proxies by their CPU use, relative to resources.requests.cpu.
                  x-kubernetes-validations:
                    - rule: "!has(self.minReplicas) || !has(self.maxReplicas) || self.minReplicas <= self.maxReplicas"
                      message: minReplicas must not exceed maxReplicas
                disruptionBudget:
                  type: object
                  properties:
                    minAvailable:
                      description: How many proxies must stay available, as a number or a percentage.
                      anyOf:
                        - type: integer
                        - type: string
                      pattern: ^(100|[0-9]{1,2})%$
                      x-kubernetes-int-or-string: true
                    maxUnavailable:
                      description: How many proxies may be unavailable, as a number or a percentage.
                      anyOf:
                        - type: integer
                        - type: string
                      pattern: ^(100|[0-9]{1,2})%$
                      x-kubernetes-int-or-string: true
                  description: Limits how many proxies may be evicted at once. The default is one at a time.
                  x-kubernetes-validations:
                    - rule: has(self.minAvailable) != has(self.maxUnavailable)
                      message: set either minAvailable or maxUnavailable
                resources:
                  type: object
                  properties:
                    requests:
                      description: The resources that each proxy is guaranteed. The default is 20m of CPU and 64Mi of memory.
                      type: object
                      additionalProperties:
                        description: A quantity, such as 500m or 1Gi.
                        anyOf:
                          - type: integer
                          - type: string
                        pattern: ^[0-9]+(\.[0-9]+)?([KMGTPE]i|[mkMGTPE])?$
                        x-kubernetes-int-or-string: true
                    limits:
                      description: The most that each proxy may use. There is no default. A proxy sheds load as it nears its memory limit, or 2Gi if it has none.
                      type: object
                      additionalProperties:
                        description: A quantity, such as 500m or 1Gi.
                        anyOf:
                          - type: integer
                          - type: string
                        pattern: ^[0-9]+(\.[0-9]+)?([KMGTPE]i|[mkMGTPE])?$
                        x-kubernetes-int-or-string: true
                  description: The resources of each proxy.
                scheduling:
                  type: object
                  properties:
                    nodeSelector:
                      description: Labels that a node must have.
                      type: object
                      additionalProperties:
                        type: string
                    tolerations:
                      description: Taints that the proxies tolerate.
                      type: array
                      items:
                        description: A toleration.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                    affinity:
                      description: Node and pod affinity.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    topologySpreadConstraints:
                      description: How the proxies spread over nodes and zones. By default they prefer different nodes, and an empty list turns that off.
                      type: array
                      items:
                        description: A constraint. Without a labelSelector, it counts this Gateway's proxies.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                    priorityClassName:
                      description: The pods' priority. This may be set only in a ProxyConfig in Postern's own namespace.
                      type: string
                  description: Where the proxies run. Each field is as in a Pod.
                service:
                  type: object
                  properties:
                    name:
                      description: Its name. Changing it makes a new Service, and so a new address.
                      pattern: ^[a-z]([-a-z0-9]*[a-z0-9])?$
                      maxLength: 63
                      type: string
                    type:
                      description: Its type. The default is LoadBalancer, or ClusterIP with hostPorts.
                      type: string
                      enum:
                        - LoadBalancer
                        - NodePort
                        - ClusterIP
                    annotations:
                      description: Annotations for the Service alone. They win over those of a Gateway's spec.infrastructure.
                      type: object
                      additionalProperties:
                        type: string
                    loadBalancerClass:
                      description: The class of the load balancer. Kubernetes does not let it change.
                      type: string
                    loadBalancerSourceRanges:
                      description: The CIDR ranges that the load balancer admits.
                      type: array
                      items:
                        type: string
                    nodePorts:
                      description: Fixed node ports. Other listeners get any free one.
                      x-kubernetes-list-type: map
                      x-kubernetes-list-map-keys:
                        - port
                      type: array
                      items:
                        type: object
                        required:
                          - port
                          - nodePort
                        properties:
                          port:
                            description: A listener's port.
                            minimum: 1
                            maximum: 65535
                            type: integer
                          nodePort:
                            description: Its node port.
                            minimum: 1
                            maximum: 65535
                            type: integer
                    externalTrafficPolicy:
                      description: Local keeps the client's address. The default is Local for a LoadBalancer, and Cluster for a NodePort.
                      type: string
                      enum:
                        - Cluster
                        - Local
                    ipFamilies:
                      description: The Service's IP families.
                      maxItems: 2
                      type: array
                      items:
                        description: An IP family.
                        type: string
                        enum:
                          - IPv4
                          - IPv6
                    ipFamilyPolicy:
                      description: Whether the Service has both IP families.
                      type: string
                      enum:
                        - SingleStack
                        - PreferDualStack
                        - RequireDualStack
                  description: The Service in front of the proxies.
                addresses:
                  description: IP addresses or hostnames to publish in the Gateway's status, in place of those that Postern finds.
                  minItems: 1
                  maxItems: 16
                  type: array
                  items:
                    maxLength: 253
                    x-kubernetes-validations:
                      - rule: isIP(self) || self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$')
                        message: must be an IP address, or a hostname in lower case
                    type: string
                drain:
                  type: object
                  properties:
                    delaySeconds:
                      description: How long a stopping proxy keeps accepting connections while its health check fails. A rollout also waits this long after a new proxy is ready. The default is 30.
                      minimum: 0
                      maximum: 3600
                      type: integer
                    timeSeconds:
                      description: How long the proxy waits after that delay, at most, for requests to end. The default is 60.
                      minimum: 1
                      maximum: 86400
                      type: integer
                  description: How a proxy stops.
                clientAddress:
                  type: object
                  properties:
                    trustedRanges:
                      description: The addresses of the HTTP proxies in front of the Gateway. X-Forwarded-For and X-Forwarded-Proto are trusted only on connections from these addresses. The client is the last address in X-Forwarded-For that is not in these ranges. The default is none. Changing it drains open HTTP connections.
                      minItems: 1
                      maxItems: 256
                      type: array
                      items:
                        description: An IP address, or a range such as 10.0.0.0/8.
                        minLength: 1
                        maxLength: 49
                        type: string
                        x-kubernetes-validations:
                          - rule: isIP(self) || isCIDR(self)
                            message: must be an IP address, or a range such as 10.0.0.0/8
                    trustedHops:
                      description: How many HTTP proxies are in front of the Gateway. The client is that many addresses from the end of X-Forwarded-For. That header and X-Forwarded-Proto are then trusted on every connection. The default is 0. Changing it drains open HTTP connections.
                      minimum: 0
                      maximum: 16
                      type: integer
                    recordForwardedFor:
                      description: Keeps X-Forwarded-For as it arrived, for {ReceivedForwardedFor} and {FullForwardedFor} in templates. The default is false. Changing it drains open HTTP connections.
                      type: boolean
                    proxyProtocol:
                      type: object
                      properties:
                        mode:
                          description: Whether a connection must begin with a PROXY header. Use Optional while you switch the load balancer over. The default is Off. Changing it drains open connections.
                          type: string
                          enum:
                            - Off
                            - Optional
                            - Required
                        from:
                          description: The addresses of the load balancers. Unless the mode is Off, connections from anywhere else are closed. By default, whoever can connect can claim any address. Changing it drains open connections.
                          minItems: 1
                          maxItems: 256
                          type: array
                          items:
                            description: An IP address, or a range such as 10.0.0.0/8.
                            minLength: 1
                            maxLength: 49
                            type: string
                            x-kubernetes-validations:
                              - rule: isIP(self) || isCIDR(self)
                                message: must be an IP address, or a range such as 10.0.0.0/8
                      description: The PROXY protocol, version 1 or 2, on every listener but UDP.
                  description: How to find the client's address behind a load balancer. By default, the proxy uses the connection's address and trusts no header.
                  x-kubernetes-validations:
                    - rule: "(has(self.trustedRanges) ? 1 : 0) + (has(self.trustedHops) ? 1 : 0) <= 1"
                      message: set only one of trustedRanges, trustedHops
                tls:
                  type: object
                  properties:
                    minVersion:
                      description: The oldest version. The default is TLSv1.2. Changing it drains open TLS connections.
                      type: string
                      enum:
                        - TLSv1.0
                        - TLSv1.1
                        - TLSv1.2
                        - TLSv1.3
                    maxVersion:
                      description: The newest version. The default is TLSv1.3. A higher minVersion in another ProxyConfig wins. Changing it drains open TLS connections.
                      type: string
                      enum:
                        - TLSv1.2
                        - TLSv1.3
                    ciphers:
                      description: The ciphers for TLS 1.2 and older, best first. Those of TLS 1.3 are fixed. The default is the ECDHE ones with GCM or CHACHA20, and all ECDHE ones if minVersion is below TLSv1.2. Changing it drains open TLS connections.
                      minItems: 1
                      maxItems: 14
                      type: array
                      items:
                        description: A cipher, by OpenSSL's name.
                        type: string
                        enum:
                          - ECDHE-ECDSA-AES128-GCM-SHA256
                          - ECDHE-RSA-AES128-GCM-SHA256
                          - ECDHE-ECDSA-CHACHA20-POLY1305
                          - ECDHE-RSA-CHACHA20-POLY1305
                          - ECDHE-ECDSA-AES256-GCM-SHA384
                          - ECDHE-RSA-AES256-GCM-SHA384
                          - ECDHE-ECDSA-AES128-SHA
                          - ECDHE-RSA-AES128-SHA
                          - ECDHE-ECDSA-AES256-SHA
                          - ECDHE-RSA-AES256-SHA
                          - AES128-GCM-SHA256
                          - AES256-GCM-SHA384
                          - AES128-SHA
                          - AES256-SHA
                  description: TLS towards clients, on the listeners that terminate it.
                  x-kubernetes-validations:
                    - rule: "!has(self.minVersion) || !has(self.maxVersion) || self.minVersion != 'TLSv1.3' || self.maxVersion == 'TLSv1.3'"
                      message: minVersion must not exceed maxVersion
                limits:
                  type: object
                  properties:
                    connections:
                      description: The most open connections to one listener, or to one hostname of a TLSRoute. Further connections are closed. Connections from trustedRanges are counted separately. The default is 0, which leaves only the cap that follows from a proxy's memory. Changing it drains open connections.
                      minimum: 0
                      maximum: 10000000
                      type: integer
                    requestHeadersKiB:
                      description: The largest size of a request's path and headers together. A larger request gets 431. The default is 128. Changing it drains open HTTP connections.
                      minimum: 1
                      maximum: 1024
                      type: integer
                    requestHeaderCount:
                      description: The most headers in a request. Over HTTP/2, each cookie counts as one. A request with more gets 431. The default is 500. Changing it drains open HTTP connections.
                      minimum: 10
                      maximum: 10000
                      type: integer
                    responseHeadersKiB:
                      description: The largest size of the headers of a backend's response. If they are larger, the client gets 502 or 503. The default is 256. Changing it replaces the connections to backends.
                      minimum: 1
                      maximum: 4096
                      type: integer
                    responseHeaderCount:
                      description: The most headers in a backend's response. With more, the client gets 502 or 503. The default is 1000. Changing it replaces the connections to backends.
                      minimum: 10
                      maximum: 10000
                      type: integer
                    concurrentStreams:
                      description: The most requests at once on one HTTP/2 connection. The default is 100. Changing it drains open HTTP connections.
                      minimum: 1
                      maximum: 100000
                      type: integer
                    streamWindowKiB:
                      description: How much of one HTTP/2 request or response a proxy holds for a peer that is slow. An upload from a client, or a response from a backend, moves at most this much in each round trip. The default is 128. Changing it drains open HTTP connections.
                      minimum: 64
                      maximum: 65536
                      type: integer
                  description: How much clients and backends may ask of each proxy.
                timeouts:
                  type: object
                  properties:
                    handshake:
                      description: How long to wait for the PROXY header and the first TLS message. The rest of the TLS handshake may take as long again. The default is 15s. Changing it drains open connections.
                      minLength: 1
                      maxLength: 28
                      pattern: ^([0-9]{1,5}(h|m|s|ms)){1,4}$
                      type: string
                    requestHeaders:
                      description: How long to wait for a request's headers, counted from their first byte. The client then gets 408. The default is 30s. Changing it drains open HTTP connections.
                      minLength: 1
                      maxLength: 28
                      pattern: ^([0-9]{1,5}(h|m|s|ms)){1,4}$
                      type: string
                    requestIdle:
                      description: How long to wait for the next byte of a request, a response or a WebSocket, unless a TrafficPolicy says otherwise. The default is 5m. Changing it drains open HTTP connections.
                      minLength: 1
                      maxLength: 28
                      pattern: ^([0-9]{1,5}(h|m|s|ms)){1,4}$
                      type: string
                    connectionIdle:
                      description: How long to wait for the next request on an HTTP connection. The default is 1h. Changing it drains open HTTP connections.
                      minLength: 1
                      maxLength: 28
                      pattern: ^([0-9]{1,5}(h|m|s|ms)){1,4}$
                      type: string
                    connectionAge:
                      description: The age at which an HTTP connection is closed, once its requests have ended. This makes clients spread over new proxies. The default is 0s. Changing it drains open HTTP connections.
                      minLength: 1
                      maxLength: 28
                      pattern: ^([0-9]{1,5}(h|m|s|ms)){1,4}$
                      type: string
                    close:
                      description: How long to wait for a client to read the last bytes of an HTTP connection that is closing, and to close its own end. With 0s, the proxy waits for ever for the client to read, but does not wait for it to close. A client that is still sending may then lose its answer. The default is 10s. Changing it drains open HTTP connections.
                      minLength: 1
                      maxLength: 28
                      pattern: ^([0-9]{1,5}(h|m|s|ms)){1,4}$
                      type: string
                    tcpIdle:
                      description: How long to wait for the next byte on a connection of a TCPRoute or a TLSRoute. The default is 1h. Changing it drains nothing, and the new value applies to new connections.
                      minLength: 1
                      maxLength: 28
                      pattern: ^([0-9]{1,5}(h|m|s|ms)){1,4}$
                      type: string
                  description: How long a proxy waits for clients. Each is a duration such as 30s, or 0s for ever.
                http:
                  type: object
                  properties:
                    escapedSlashes:
                      description: What to do with %2F and %5C in a path. Auto, the default, keeps them, and also applies the checks of the rule that the decoded path would match. Keep keeps them without applying those checks. Reject answers 400. Decode turns them into slashes before anything is matched. Changing it drains open HTTP connections, except between Auto and Keep.
                      type: string
                      enum:
                        - Auto
                        - Keep
                        - Reject
                        - Decode
                    repeatedSlashes:
                      description: What to do with // in a path. Keep, the default, matches and forwards the path as it is, and also applies the checks of the rule that the merged path would match. Merge makes the slashes one before anything is matched. Changing it drains open HTTP connections.
                      type: string
                      enum:
                        - Keep
                        - Merge
                    underscoreHeaders:
                      description: What to do with a request header that has an underscore in its name. Reject answers 400. The default is Drop. Changing it drains open HTTP connections.
                      type: string
                      enum:
                        - Drop
                        - Keep
                        - Reject
                    http10:
                      type: object
                      properties:
                        enabled:
                          description: Whether HTTP/1.0 requests are served. The default is false, and they then get 426. Changing it drains open HTTP connections.
                          type: boolean
                        defaultHost:
                          description: The Host to assume for an HTTP/1.0 request that has none. By default, such a request gets 400. Changing it drains open HTTP connections.
                          minLength: 1
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                          type: string
                      description: HTTP/1.0.
                    informationalResponses:
                      description: "What to do with a backend's 100, 102 and 103 responses. With Drop, the proxy itself answers Expect: 100-continue. The default is Forward, or Drop if http10 is enabled, since HTTP/1.0 clients cannot read them. Changing it drains open HTTP connections."
                      type: string
                      enum:
                        - Forward
                        - Drop
                    upgrades:
                      description: The protocols, besides WebSocket, to which a request may upgrade, such as SPDY/3.1. Others get 403. The default is none. Changing it drains open HTTP connections.
                      maxItems: 16
                      type: array
                      items:
                        description: A value of the Upgrade header, in any case.
                        minLength: 1
                        maxLength: 64
                        pattern: ^[A-Za-z0-9][A-Za-z0-9._/+-]*$
                        type: string
                        x-kubernetes-validations:
                          - rule: "!self.matches('(?i)^(connect|h2|http/|tls/)')"
                            message: must not be CONNECT, h2c, HTTP or TLS, which would bypass the routes
                  description: What to do with unusual HTTP requests.
                hostnames:
                  type: object
                  properties:
                    ownership:
                      description: Shared, the default, merges the routes of all namespaces. FirstClaim gives a hostname to the namespace that has used it longest. Listed allows only what `owners` lists.
                      type: string
                      enum:
                        - Shared
                        - FirstClaim
                        - Listed
                    holdFor:
                      description: How long a namespace keeps a claim after its last use, so that it can delete and create its objects. The default is 10m.
                      minLength: 1
                      maxLength: 28
                      pattern: ^([0-9]{1,5}(h|m|s|ms)){1,4}$
                      type: string
                    owners:
                      description: Gives hostnames to namespaces. The narrowest pattern that covers a hostname decides. Under FirstClaim, the list comes before any claim.
                      minItems: 1
                      maxItems: 256
                      type: array
                      items:
                        description: Some hostnames and their owners.
                        type: object
                        required:
                          - hostnames
                          - namespaces
                        properties:
                          hostnames:
                            description: The patterns.
                            minItems: 1
                            maxItems: 256
                            type: array
                            items:
                              description: A hostname, a wildcard such as *.example.com, or * for all hostnames.
                              minLength: 1
                              maxLength: 253
                              pattern: ^(\*|(\*\.)?[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*)$
                              type: string
                          namespaces:
                            type: object
                            properties:
                              names:
                                description: Their names.
                                minItems: 1
                                maxItems: 256
                                type: array
                                items:
                                  description: A namespace.
                                  minLength: 1
                                  maxLength: 63
                                  type: string
                              selector:
                                type: object
                                properties:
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
                                description: Selects them by their labels. An empty selector takes all.
                            description: The namespaces. One that is named or selected is included.
                            x-kubernetes-validations:
                              - rule: has(self.names) || has(self.selector)
                                message: set names or selector
                  description: Which namespaces may use which hostnames.
                  x-kubernetes-validations:
                    - rule: "!has(self.owners) || has(self.ownership) && self.ownership != 'Shared'"
                      message: "owners needs ownership: Listed or FirstClaim"
                listenerSets:
                  type: object
                  properties:
                    ports:
                      description: The ports that they may use. With neither this nor portRanges, they may use any.
                      maxItems: 256
                      type: array
                      items:
                        description: A port.
                        minimum: 1
                        maximum: 65535
                        type: integer
                    portRanges:
                      description: Further ports that they may use.
                      maxItems: 64
                      type: array
                      items:
                        description: A range of ports.
                        type: object
                        required:
                          - from
                          - to
                        properties:
                          from:
                            description: Its first port.
                            minimum: 1
                            maximum: 65535
                            type: integer
                          to:
                            description: Its last port.
                            minimum: 1
                            maximum: 65535
                            type: integer
                        x-kubernetes-validations:
                          - rule: self.from <= self.to
                            message: from must not exceed to
                    protocols:
                      description: The protocols that they may use. The default is all.
                      maxItems: 5
                      type: array
                      items:
                        description: A protocol.
                        type: string
                        enum:
                          - HTTP
                          - HTTPS
                          - TLS
                          - TCP
                          - UDP
                  description: Limits the listeners of ListenerSets. The Gateway's own are not limited.
                accessLog:
                  type: object
                  properties:
                    enabled:
                      description: Whether the log goes to standard output, as JSON. The default is true in a cluster. Changing it drains open HTTP connections.
                      type: boolean
                    extraFields:
                      description: "Fields to add to the usual ones: any of query, scheme, peer, server_name, tls_version, tls_cipher, client_certificate, grpc_status, attempts, first_byte_ms, backend_failure, trace_id. The default is none. Changing it drains open HTTP connections."
                      maxItems: 12
                      type: array
                      items:
                        description: A field.
                        type: string
                        enum:
                          - query
                          - scheme
                          - peer
                          - server_name
                          - tls_version
                          - tls_cipher
                          - client_certificate
                          - grpc_status
                          - attempts
                          - first_byte_ms
                          - backend_failure
                          - trace_id
                    omitFields:
                      description: "Fields to leave out: any of client, method, host, path, protocol, status, response_flags, response_details, route, backend, endpoint, duration_ms, bytes_received, bytes_sent, user_agent, request_id, user, refused_by. The default is none. Changing it drains open HTTP connections."
                      maxItems: 19
                      type: array
                      items:
                        description: A field.
                        type: string
                        enum:
                          - client
                          - method
                          - host
                          - path
                          - protocol
                          - status
                          - response_flags
                          - response_details
                          - route
                          - backend
                          - endpoint
                          - duration_ms
                          - bytes_received
                          - bytes_sent
                          - user_agent
                          - request_id
                          - user
                          - refused_by
                    requestHeaders:
                      description: Headers of the request to log, each as request_header.NAME in lower case. The default is none. Changing it drains open HTTP connections.
                      maxItems: 32
                      type: array
                      items:
                        description: A header's name.
                        minLength: 1
                        maxLength: 256
                        pattern: ^[A-Za-z0-9-]+$
                        type: string
                    responseHeaders:
                      description: Headers of the response to log, each as response_header.NAME in lower case. The default is none. Changing it drains open HTTP connections.
                      maxItems: 32
                      type: array
                      items:
                        description: A header's name.
                        minLength: 1
                        maxLength: 256
                        pattern: ^[A-Za-z0-9-]+$
                        type: string
                    otlp:
                      description: Sends the log to an OpenTelemetry collector over gRPC, whatever enabled says. By default there is none. Adding or removing it drains open HTTP connections.
                      type: object
                      required:
                        - backendRef
                      properties:
                        backendRef:
                          description: The collector. Changing it, or losing it, drains nothing.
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
                  description: The log of HTTP requests and TCP connections.
                metrics:
                  type: object
                  properties:
                    perRoute:
                      description: Adds series for each rule of each route. The default is false, since they cost memory. Changing it drains nothing.
                      type: boolean
                  description: The proxies' Prometheus metrics.
                locked:
                  description: Fields that a Gateway's own ProxyConfig cannot set, such as replicas or tls.minVersion. This may be set only in a ProxyConfig in Postern's own namespace.
                  minItems: 1
                  maxItems: 256
                  type: array
                  items:
                    description: A field's path.
                    type: string
                    enum:
                      - replicas
                      - autoscaling
                      - disruptionBudget
                      - resources
                      - resources.requests
                      - resources.limits
                      - scheduling
                      - scheduling.nodeSelector
                      - scheduling.tolerations
                      - scheduling.affinity
                      - scheduling.topologySpreadConstraints
                      - scheduling.priorityClassName
                      - service
                      - service.name
                      - service.type
                      - service.annotations
                      - service.loadBalancerClass
                      - service.loadBalancerSourceRanges
                      - service.nodePorts
                      - service.externalTrafficPolicy
                      - service.ipFamilies
                      - service.ipFamilyPolicy
                      - addresses
                      - drain
                      - drain.delaySeconds
                      - drain.timeSeconds
                      - clientAddress
                      - clientAddress.trustedRanges
                      - clientAddress.trustedHops
                      - clientAddress.recordForwardedFor
                      - clientAddress.proxyProtocol
                      - clientAddress.proxyProtocol.mode
                      - clientAddress.proxyProtocol.from
                      - tls
                      - tls.minVersion
                      - tls.maxVersion
                      - tls.ciphers
                      - limits
                      - limits.connections
                      - limits.requestHeadersKiB
                      - limits.requestHeaderCount
                      - limits.responseHeadersKiB
                      - limits.responseHeaderCount
                      - limits.concurrentStreams
                      - limits.streamWindowKiB
                      - timeouts
                      - timeouts.handshake
                      - timeouts.requestHeaders
                      - timeouts.requestIdle
                      - timeouts.connectionIdle
                      - timeouts.connectionAge
                      - timeouts.close
                      - timeouts.tcpIdle
                      - http
                      - http.escapedSlashes
                      - http.repeatedSlashes
                      - http.underscoreHeaders
                      - http.http10
                      - http.http10.enabled
                      - http.http10.defaultHost
                      - http.informationalResponses
                      - http.upgrades
                      - hostnames
                      - listenerSets
                      - accessLog
                      - accessLog.enabled
                      - accessLog.extraFields
                      - accessLog.omitFields
                      - accessLog.requestHeaders
                      - accessLog.responseHeaders
                      - accessLog.otlp
                      - metrics
                      - metrics.perRoute
                budget:
                  type: object
                  properties:
                    routes:
                      description: How many routes a namespace may attach. The default is 25000.
                      minimum: 1
                      maximum: 1000000
                      type: integer
                    memoryMiB:
                      description: The memory that a namespace's routes may take in each proxy, beyond what the same number of ordinary routes would take. The namespace's listeners have a separate budget of the same size. The default is 128.
                      minimum: 1
                      maximum: 65536
                      type: integer
                    endpoints:
                      description: How many endpoints a namespace's backends may have. A Service's endpoints count once for each port, and once for each different set of backend settings. The default is 120000.
                      minimum: 1
                      maximum: 100000000
                      type: integer
                    listeners:
                      description: How many listeners a namespace may have, in the Gateway and in ListenerSets. The default is 2000.
                      minimum: 1
                      maximum: 1000000
                      type: integer
                    copiesMiB:
                      description: The memory that a namespace may take in each proxy for copies of its routes that have no hostname or a wildcard. The default is 80.
                      minimum: 1
                      maximum: 65536
                      type: integer
                    overrides:
                      description: Larger or smaller budgets for chosen namespaces. The first entry that includes a namespace applies to it.
                      maxItems: 256
                      type: array
                      items:
                        description: The budget of some namespaces.
                        type: object
                        required:
                          - namespaces
                        properties:
                          namespaces:
                            type: object
                            properties:
                              names:
                                description: Their names.
                                minItems: 1
                                maxItems: 256
                                type: array
                                items:
                                  description: A namespace.
                                  minLength: 1
                                  maxLength: 63
                                  type: string
                              selector:
                                type: object
                                properties:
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
                                description: Selects them by their labels. An empty selector takes all.
                            description: The namespaces. One that is named or selected is included.
                            x-kubernetes-validations:
                              - rule: has(self.names) || has(self.selector)
                                message: set names or selector
                          routes:
                            description: Takes the place of budget.routes.
                            minimum: 1
                            maximum: 1000000
                            type: integer
                          memoryMiB:
                            description: Takes the place of budget.memoryMiB.
                            minimum: 1
                            maximum: 65536
                            type: integer
                          endpoints:
                            description: Takes the place of budget.endpoints.
                            minimum: 1
                            maximum: 100000000
                            type: integer
                          listeners:
                            description: Takes the place of budget.listeners.
                            minimum: 1
                            maximum: 1000000
                            type: integer
                          copiesMiB:
                            description: Takes the place of budget.copiesMiB.
                            minimum: 1
                            maximum: 65536
                            type: integer
                  description: What each namespace may put on the Gateway. This may be set only in a ProxyConfig in Postern's own namespace.
                externalHosts:
                  type: object
                  properties:
                    issuers:
                      description: "The hosts for jwt and oidc: issuers, their keys and their token endpoints."
                      maxItems: 256
                      type: array
                      items:
                        description: Some hosts, and who may use them.
                        type: object
                        required:
                          - hosts
                        properties:
                          hosts:
                            description: Hostnames in lower case, IP addresses, wildcards such as *.example.com, or * for all.
                            minItems: 1
                            maxItems: 256
                            type: array
                            items:
                              description: A hostname, an IP address, a wildcard such as *.example.com, or * for all hosts.
                              minLength: 1
                              maxLength: 253
                              pattern: ^(\*|(\*\.)?[a-z0-9_]([-a-z0-9_]*[a-z0-9_])?(\.[a-z0-9_]([-a-z0-9_]*[a-z0-9_])?)*|[0-9a-f]*:[0-9a-f]*:[0-9a-f:]*)$
                              type: string
                          ports:
                            description: The ports that may be used. The default is all.
                            minItems: 1
                            maxItems: 64
                            type: array
                            items:
                              description: A port.
                              minimum: 1
                              maximum: 65535
                              type: integer
                          namespaces:
                            type: object
                            properties:
                              names:
                                description: Their names.
                                minItems: 1
                                maxItems: 256
                                type: array
                                items:
                                  description: A namespace.
                                  minLength: 1
                                  maxLength: 63
                                  type: string
                              selector:
                                type: object
                                properties:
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
                                description: Selects them by their labels. An empty selector takes all.
                            description: The namespaces that may use them. The default is all.
                            x-kubernetes-validations:
                              - rule: has(self.names) || has(self.selector)
                                message: set names or selector
                          allowLocalAddresses:
                            description: Whether they may be, or resolve to, loopback and link-local addresses. The default is false.
                            type: boolean
                    backends:
                      description: The hosts for ExternalName Services, XBackends and forwardAuth.url.
                      maxItems: 256
                      type: array
                      items:
                        description: Some hosts, and who may use them.
                        type: object
                        required:
                          - hosts
                        properties:
                          hosts:
                            description: Hostnames in lower case, IP addresses, wildcards such as *.example.com, or * for all.
                            minItems: 1
                            maxItems: 256
                            type: array
                            items:
                              description: A hostname, an IP address, a wildcard such as *.example.com, or * for all hosts.
                              minLength: 1
                              maxLength: 253
                              pattern: ^(\*|(\*\.)?[a-z0-9_]([-a-z0-9_]*[a-z0-9_])?(\.[a-z0-9_]([-a-z0-9_]*[a-z0-9_])?)*|[0-9a-f]*:[0-9a-f]*:[0-9a-f:]*)$
                              type: string
                          ports:
                            description: The ports that may be used. The default is all.
                            minItems: 1
                            maxItems: 64
                            type: array
                            items:
                              description: A port.
                              minimum: 1
                              maximum: 65535
                              type: integer
                          namespaces:
                            type: object
                            properties:
                              names:
                                description: Their names.
                                minItems: 1
                                maxItems: 256
                                type: array
                                items:
                                  description: A namespace.
                                  minLength: 1
                                  maxLength: 63
                                  type: string
                              selector:
                                type: object
                                properties:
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
                                description: Selects them by their labels. An empty selector takes all.
                            description: The namespaces that may use them. The default is all.
                            x-kubernetes-validations:
                              - rule: has(self.names) || has(self.selector)
                                message: set names or selector
                          allowLocalAddresses:
                            description: Whether they may be, or resolve to, loopback and link-local addresses. The default is false.
                            type: boolean
                  description: The hosts outside the cluster that may be used, on all Gateways. A list takes the place of --allow-external-backends. This may be set only in a ProxyConfig in Postern's own namespace, which nothing needs to refer to.
                ingress:
                  description: Serves the Ingresses of a class on the Gateways in spec.gateways, as ingress-nginx would.
                  type: object
                  required:
                    - className
                  properties:
                    className:
                      description: The class, as in ingressClassName or the annotation kubernetes.io/ingress.class.
                      minLength: 1
                      maxLength: 253
                      type: string
                    configMapRef:
                      description: The controller's ConfigMap. While it is missing, every Ingress answers 503.
                      type: object
                      required:
                        - namespace
                        - name
                      properties:
                        namespace:
                          description: Its namespace.
                          minLength: 1
                          maxLength: 63
                          type: string
                        name:
                          description: Its name.
                          minLength: 1
                          maxLength: 253
                          type: string
                    tcpServicesRef:
                      description: The ConfigMap of --tcp-services-configmap.
                      type: object
                      required:
                        - namespace
                        - name
                      properties:
                        namespace:
                          description: Its namespace.
                          minLength: 1
                          maxLength: 63
                          type: string
                        name:
                          description: Its name.
                          minLength: 1
                          maxLength: 253
                          type: string
                    udpServicesRef:
                      description: The ConfigMap of --udp-services-configmap.
                      type: object
                      required:
                        - namespace
                        - name
                      properties:
                        namespace:
                          description: Its namespace.
                          minLength: 1
                          maxLength: 63
                          type: string
                        name:
                          description: Its name.
                          minLength: 1
                          maxLength: 253
                          type: string
                    defaultBackendRef:
                      description: The Service of --default-backend-service, for requests that no path takes and for error pages.
                      type: object
                      required:
                        - namespace
                        - name
                        - port
                      properties:
                        namespace:
                          description: Its namespace.
                          minLength: 1
                          maxLength: 63
                          type: string
                        name:
                          description: Its name.
                          minLength: 1
                          maxLength: 253
                          type: string
                        port:
                          description: Its port.
                          minimum: 1
                          maximum: 65535
                          type: integer
                    watchWithoutClass:
                      description: Also serves Ingresses that name no class. They are served anyway if the IngressClass is the default.
                      type: boolean
                    sslPassthrough:
                      description: False ignores the annotation ssl-passthrough, as a controller without --enable-ssl-passthrough does.
                      type: boolean
                    publishStatus:
                      description: Writes the Gateway's addresses to each Ingress's status.loadBalancer. Stop the old controller's writing first.
                      type: boolean
                    waive:
                      description: Keys of the ConfigMap that may guard paths and are not served, and without which the Ingresses are to be served anyway.
                      minItems: 1
                      maxItems: 32
                      type: array
                      items:
                        description: A key.
                        minLength: 1
                        maxLength: 253
                        type: string
                image:
                  description: Envoy's image. This may be set only in a ProxyConfig in Postern's own namespace.
                  minLength: 1
                  type: string
                hostPorts:
                  description: Runs a proxy on each node, on the node's own ports. This may be set only in a ProxyConfig in Postern's own namespace.
                  type: boolean
                podPatch:
                  description: Merged into the pod template, with lists of named items merged by name. This may be set only in a ProxyConfig in Postern's own namespace.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                gateways:
                  description: Gateways on which these settings override all others. This may be set only in a ProxyConfig in Postern's own namespace.
                  maxItems: 256
                  type: array
                  items:
                    type: object
                    required:
                      - namespace
                      - name
                    properties:
                      namespace:
                        description: Its namespace.
                        type: string
                      name:
                        description: Its name.
                        type: string
              description: Settings for the proxies of a Gateway, or of every Gateway of a class.
              x-kubernetes-validations:
                - rule: "!(has(self.replicas) && has(self.autoscaling))"
                  message: set replicas or autoscaling, not both
                - rule: "!has(self.ingress) || has(self.gateways)"
                  message: ingress needs gateways, which says where to serve the Ingresses
              default: {}
