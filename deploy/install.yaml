# Generated from deploy/chart by `make manifests`. Do not edit. To uninstall, see docs/install.md.
---
# Source: postern/templates/gateway-class.yaml
apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata:
  name: "postern"
  labels:
    app.kubernetes.io/name: postern
  annotations:
    helm.sh/resource-policy: keep
spec:
  controllerName: postern.dev/gateway-controller
---
apiVersion: v1
kind: Namespace
metadata:
  name: postern-system
  labels:
    pod-security.kubernetes.io/enforce: restricted
    pod-security.kubernetes.io/warn: restricted
---
# Source: postern/crds/proxyconfigs.yaml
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
---
# Source: postern/crds/trafficpolicies.yaml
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
---
# Source: postern/crds/viewtokens.yaml
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: viewtokens.postern.dev
spec:
  group: postern.dev
  names:
    kind: ViewToken
    listKind: ViewTokenList
    plural: viewtokens
    singular: viewtoken
  scope: Namespaced
  versions:
    - name: v1alpha1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          description: Whoever may get a namespace's ViewToken may ask Postern about that namespace. Postern writes it when a command asks.
          properties:
            token:
              type: string
              description: It is valid for at most two minutes, and only Postern accepts it.
---
# Source: postern/templates/disruption-budget.yaml
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: postern
  namespace: "postern-system"
  labels:
    app.kubernetes.io/name: postern
    app.kubernetes.io/component: controller
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: postern
      app.kubernetes.io/component: controller
---
# Source: postern/templates/policy-service.yaml
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: postern-limits
  namespace: "postern-system"
  labels:
    app.kubernetes.io/name: postern-limits
    app.kubernetes.io/component: policy-service
  annotations:
    helm.sh/resource-policy: keep
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: postern-limits
      app.kubernetes.io/component: policy-service
---
# Source: postern/templates/policy-service.yaml
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: postern-policy
  namespace: "postern-system"
  labels:
    app.kubernetes.io/name: postern-policy
    app.kubernetes.io/component: policy-service
  annotations:
    helm.sh/resource-policy: keep
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: postern-policy
      app.kubernetes.io/component: policy-service
---
# Source: postern/templates/rbac.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: postern
  namespace: "postern-system"
  labels:
    app.kubernetes.io/name: postern
    app.kubernetes.io/component: controller
---
# Source: postern/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: postern
  labels:
    app.kubernetes.io/name: postern
    app.kubernetes.io/component: controller
rules:
  - apiGroups: [gateway.networking.k8s.io]
    resources: [gatewayclasses]
    verbs: [get, list, watch, patch]
  - apiGroups: [gateway.networking.k8s.io]
    resources: [gatewayclasses/status]
    verbs: [update]
  - apiGroups: [networking.k8s.io]
    resources: [ingressclasses]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [list, watch]
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [list, watch]
  - apiGroups: [certificates.k8s.io]
    resources: [clustertrustbundles]
    verbs: [list, watch]
  - apiGroups: [authentication.k8s.io]
    resources: [tokenreviews]
    verbs: [create]
  - nonResourceURLs: [/openid/v1/jwks]
    verbs: [get]
---
# Source: postern/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: postern-gateways
  labels:
    app.kubernetes.io/name: postern
    app.kubernetes.io/component: controller
rules:
  - apiGroups: [gateway.networking.k8s.io]
    resources: [gateways]
    verbs: [get, list, watch]
  - apiGroups: [gateway.networking.k8s.io]
    resources: [listenersets, httproutes, grpcroutes, tlsroutes, tcproutes, udproutes, backendtlspolicies, referencegrants]
    verbs: [list, watch]
  - apiGroups: [gateway.networking.k8s.io]
    resources:
      - gateways/status
      - listenersets/status
      - httproutes/status
      - grpcroutes/status
      - tlsroutes/status
      - tcproutes/status
      - udproutes/status
      - backendtlspolicies/status
    verbs: [update]
  - apiGroups: [gateway.networking.x-k8s.io]
    resources: [xbackends, xbackendtrafficpolicies, xtelemetrypolicies]
    verbs: [list, watch]
  - apiGroups: [gateway.networking.x-k8s.io]
    resources: [xbackends/status, xbackendtrafficpolicies/status, xtelemetrypolicies/status]
    verbs: [update]
  - apiGroups: [postern.dev]
    resources: [proxyconfigs, trafficpolicies]
    verbs: [list, watch]
  - apiGroups: [postern.dev]
    resources: [trafficpolicies/status]
    verbs: [update]
  - apiGroups: [postern.dev]
    resources: [viewtokens]
    verbs: [create, patch]
  - apiGroups: [networking.k8s.io]
    resources: [ingresses]
    verbs: [list, watch]
  - apiGroups: [networking.k8s.io]
    resources: [ingresses/status]
    verbs: [patch]
  - apiGroups: [""]
    resources: [secrets, pods]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [serviceaccounts, configmaps, services]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [apps]
    resources: [deployments, daemonsets]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [autoscaling]
    resources: [horizontalpodautoscalers]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [get, list, watch, create, patch, delete]
---
# Source: postern/templates/rbac.yaml
# For those who run `postern status` and the like. Bind it with a RoleBinding: it allows a port-forward to any pod.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: postern-operator
  labels:
    app.kubernetes.io/name: postern
    app.kubernetes.io/component: controller
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [list]
  - apiGroups: [""]
    resources: [pods/portforward]
    verbs: [get, create]
---
# Source: postern/templates/self-service.yaml
# Whoever has this in a namespace can run `postern status` and the like for that namespace.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: postern-tenant
  labels:
    app.kubernetes.io/name: postern
    app.kubernetes.io/component: controller
    rbac.authorization.k8s.io/aggregate-to-view: "true"
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
rules:
  - apiGroups: [postern.dev]
    resources: [viewtokens]
    verbs: [get]
---
# Source: postern/templates/user-roles.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: postern-view
  labels:
    app.kubernetes.io/name: postern
    app.kubernetes.io/component: controller
    rbac.authorization.k8s.io/aggregate-to-view: "true"
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
rules:
  - apiGroups: [postern.dev]
    resources: [trafficpolicies, proxyconfigs]
    verbs: [get, list, watch]
---
# Source: postern/templates/user-roles.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: postern-edit
  labels:
    app.kubernetes.io/name: postern
    app.kubernetes.io/component: controller
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
rules:
  - apiGroups: [postern.dev]
    resources: [trafficpolicies, proxyconfigs]
    verbs: [create, update, patch, delete, deletecollection]
---
# Source: postern/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: postern
  labels:
    app.kubernetes.io/name: postern
    app.kubernetes.io/component: controller
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: postern
subjects:
  - kind: ServiceAccount
    name: postern
    namespace: "postern-system"
---
# Source: postern/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: postern-gateways
  labels:
    app.kubernetes.io/name: postern
    app.kubernetes.io/component: controller
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: postern-gateways
subjects:
  - kind: ServiceAccount
    name: postern
    namespace: "postern-system"
---
# Source: postern/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: postern
  namespace: "postern-system"
  labels:
    app.kubernetes.io/name: postern
    app.kubernetes.io/component: controller
rules:
  - apiGroups: [postern.dev]
    resources: [proxyconfigs]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [secrets]
    verbs: [create]
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [postern-xds-ca, postern-policy]
    verbs: [get, list, watch, update]
  - apiGroups: [apps]
    resources: [deployments]
    resourceNames: [postern-policy, postern-limits]
    verbs: [list, watch]
  - apiGroups: [apps]
    resources: [deployments/scale]
    resourceNames: [postern-policy, postern-limits]
    verbs: [patch]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [postern]
    verbs: [get, list, watch, update]
  - apiGroups: [""]
    resources: [pods]
    verbs: [list]
---
# Source: postern/templates/self-service.yaml
# Lets the API server pass requests to one port of the controller, which answers none without a ViewToken.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: postern-tenants
  namespace: "postern-system"
  labels:
    app.kubernetes.io/name: postern
    app.kubernetes.io/component: controller
rules:
  - apiGroups: [""]
    resources: [services/proxy]
    resourceNames: ["https:postern:tenants"]
    verbs: [get, create]
---
# Source: postern/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: postern
  namespace: "postern-system"
  labels:
    app.kubernetes.io/name: postern
    app.kubernetes.io/component: controller
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: postern
subjects:
  - kind: ServiceAccount
    name: postern
    namespace: "postern-system"
---
# Source: postern/templates/self-service.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: postern-tenants
  namespace: "postern-system"
  labels:
    app.kubernetes.io/name: postern
    app.kubernetes.io/component: controller
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: postern-tenants
subjects:
  - apiGroup: rbac.authorization.k8s.io
    kind: Group
    name: "system:authenticated"
---
# Source: postern/templates/policy-service.yaml
apiVersion: v1
kind: Service
metadata:
  name: postern-limits
  namespace: "postern-system"
  labels:
    app.kubernetes.io/name: postern-limits
    app.kubernetes.io/component: policy-service
  annotations:
    helm.sh/resource-policy: keep
spec:
  selector:
    app.kubernetes.io/name: postern-limits
    app.kubernetes.io/component: policy-service
  ports:
    - { name: https, port: 8443, targetPort: https }
---
# Source: postern/templates/policy-service.yaml
apiVersion: v1
kind: Service
metadata:
  name: postern-policy
  namespace: "postern-system"
  labels:
    app.kubernetes.io/name: postern-policy
    app.kubernetes.io/component: policy-service
  annotations:
    helm.sh/resource-policy: keep
spec:
  selector:
    app.kubernetes.io/name: postern-policy
    app.kubernetes.io/component: policy-service
  ports:
    - { name: https, port: 8443, targetPort: https }
---
# Source: postern/templates/service.yaml
apiVersion: v1
kind: Service
metadata:
  name: postern
  namespace: "postern-system"
  labels:
    app.kubernetes.io/name: postern
    app.kubernetes.io/component: controller
spec:
  selector:
    app.kubernetes.io/name: postern
    app.kubernetes.io/component: controller
  ports:
    - { name: xds, port: 18000, targetPort: xds }
    - { name: tenants, port: 19002, targetPort: tenants }
---
# Source: postern/templates/deployment.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: postern
  namespace: "postern-system"
  labels:
    app.kubernetes.io/name: postern
    app.kubernetes.io/component: controller
spec:
  replicas: 2
  strategy:
    rollingUpdate:
      maxUnavailable: 0
      maxSurge: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: postern
      app.kubernetes.io/component: controller
  template:
    metadata:
      labels:
        app.kubernetes.io/name: postern
        app.kubernetes.io/component: controller
    spec:
      serviceAccountName: postern
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: postern
              app.kubernetes.io/component: controller
          matchLabelKeys: [pod-template-hash]
      containers:
        - name: postern
          image: "localhost/postern:0.2.0"
          imagePullPolicy: IfNotPresent
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          resources:
            limits:
              memory: 2Gi
            requests:
              cpu: 100m
              memory: 256Mi
          args:
            - serve
            - --namespace=postern-system
            - --xds-service=postern
            - "--health-address=::"
            - --accept-classes=oldest
            - --log-level=info
            - --limit-timeout-ms=250
            - --tenant-port=19002
          ports:
            - { name: xds, containerPort: 18000 }
            - { name: metrics, containerPort: 19001 }
            - { name: tenants, containerPort: 19002 }
          # A large batch holds the one thread for seconds, which is no reason to restart or to withdraw a replica.
          startupProbe:
            httpGet: { path: /healthz, port: metrics }
            periodSeconds: 1
            timeoutSeconds: 5
            failureThreshold: 120
          readinessProbe:
            httpGet: { path: /readyz, port: metrics }
            periodSeconds: 1
            timeoutSeconds: 5
            failureThreshold: 6
          livenessProbe:
            httpGet: { path: /healthz, port: metrics }
            timeoutSeconds: 10
            failureThreshold: 6
---
# Source: postern/templates/policy-service.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: postern-limits
  namespace: "postern-system"
  labels:
    app.kubernetes.io/name: postern-limits
    app.kubernetes.io/component: policy-service
  annotations:
    helm.sh/resource-policy: keep
    postern.dev/single-replica: "true"
spec:
  # There is no `replicas`, so that applying this again leaves the controller's choice alone.
  strategy:
    rollingUpdate:
      maxUnavailable: 0
      maxSurge: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: postern-limits
      app.kubernetes.io/component: policy-service
  template:
    metadata:
      labels:
        app.kubernetes.io/name: postern-limits
        app.kubernetes.io/component: policy-service
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: postern-limits
              app.kubernetes.io/component: policy-service
          matchLabelKeys: [pod-template-hash]
      containers:
        - name: policy-service
          image: "localhost/postern:0.2.0"
          imagePullPolicy: IfNotPresent
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          resources:
            limits:
              memory: 512Mi
            requests:
              cpu: 250m
              memory: 128Mi
          args:
            - policy-service
            - --keys=/keys
            - --serve=limits
          ports:
            - { name: https, containerPort: 8443 }
          readinessProbe:
            tcpSocket: { port: https }
            periodSeconds: 1
            timeoutSeconds: 5
          volumeMounts:
            - { name: keys, mountPath: /keys, readOnly: true }
      volumes:
        - name: keys
          secret: { secretName: postern-policy }
---
# Source: postern/templates/policy-service.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: postern-policy
  namespace: "postern-system"
  labels:
    app.kubernetes.io/name: postern-policy
    app.kubernetes.io/component: policy-service
  annotations:
    helm.sh/resource-policy: keep
spec:
  # There is no `replicas`, so that applying this again leaves the controller's choice alone.
  strategy:
    rollingUpdate:
      maxUnavailable: 0
      maxSurge: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: postern-policy
      app.kubernetes.io/component: policy-service
  template:
    metadata:
      labels:
        app.kubernetes.io/name: postern-policy
        app.kubernetes.io/component: policy-service
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: postern-policy
              app.kubernetes.io/component: policy-service
          matchLabelKeys: [pod-template-hash]
      containers:
        - name: policy-service
          image: "localhost/postern:0.2.0"
          imagePullPolicy: IfNotPresent
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          resources:
            limits:
              memory: 256Mi
            requests:
              cpu: 100m
              memory: 64Mi
          args:
            - policy-service
            - --keys=/keys
          ports:
            - { name: https, containerPort: 8443 }
          readinessProbe:
            tcpSocket: { port: https }
            periodSeconds: 1
            timeoutSeconds: 5
          volumeMounts:
            - { name: keys, mountPath: /keys, readOnly: true }
      volumes:
        - name: keys
          secret: { secretName: postern-policy }
