gateways:
  - <changed>: default/main
    config:
      accessLog:
        enabled: true
        extraFields: [ query ]
        omitFields: [ user_agent ]
        requestHeaders: [ X-Tier ]
        responseHeaders: [ X-Cache ]
    layers:
      ofClass:
        accessLog:
          enabled: true
          extraFields: [ query ]
          omitFields: [ user_agent ]
          requestHeaders: [ X-Tier ]
          responseHeaders: [ X-Cache ]
listeners:
  - <changed>: tcp-80
    accessLog:
      stdout: true
      fields:
        - time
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
        - request_id
        - user
        - refused_by
        - query
      requestHeaders: [ x-tier ]
      responseHeaders: [ x-cache ]
