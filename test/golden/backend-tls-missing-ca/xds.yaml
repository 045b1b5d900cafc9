- <changed>: default/main
  clusters:
    - <changed>: default/app/80
      type: <removed>
      eds_cluster_config: <removed>
      connect_timeout: <removed>
      per_connection_buffer_limit_bytes: <removed>
      lb_policy: <removed>
      circuit_breakers: <removed>
      typed_extension_protocol_options: <removed>
