- <changed>: default/main
  listeners:
    - <changed>: tcp-80
      filter_chains:
        - <changed>: http-80
          filters:
            - <changed>: envoy.filters.network.http_connection_manager
              typed_config:
                tracing:
                  custom_tags: [ { tag: tier, request_header: { name: X-Tier } }, { tag: region, value: north } ]
                  provider:
                    name: envoy.tracers.opentelemetry
                    typed_config:
                      grpc_service: { envoy_grpc: { cluster_name: collector:default:tracing, authority: collector } }
                      service_name: edge
                      sampler:
                        name: envoy.tracers.opentelemetry.samplers.parent_based
                        typed_config:
                          wrapped_sampler:
                            name: envoy.tracers.opentelemetry.samplers.trace_id_ratio_based
                            typed_config:
                              sampling_percentage: { numerator: 50000, denominator: MILLION }
                              "@type": envoy.extensions.tracers.opentelemetry.samplers.v3.TraceIdRatioBasedSamplerConfig
                          "@type": envoy.extensions.tracers.opentelemetry.samplers.v3.ParentBasedSamplerConfig
                      "@type": envoy.config.trace.v3.OpenTelemetryConfig
  clusters:
    - <like>: default/app/80
      name: collector:default:tracing
      typed_extension_protocol_options:
        envoy.extensions.upstreams.http.v3.HttpProtocolOptions:
          explicit_http_config:
            http2_protocol_options: { max_concurrent_streams: 100, initial_stream_window_size: 131072, initial_connection_window_size: 26214400 }
            http_protocol_options: <removed>
    - { <same>: [ default/app/80 ] }
  endpoints: [ { cluster_name: collector:default:tracing, endpoints: [ {} ] }, { <same>: [ default/app/80 ] } ]
