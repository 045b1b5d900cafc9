version: v2
clean: true
inputs:
  - binary_image: .tools/envoy.binpb
    # Only these messages, and what they refer to, are generated.
    types:
      - envoy.config.bootstrap.v3.Bootstrap
      - envoy.config.overload.v3.ScaleTimersOverloadActionConfig
      - envoy.config.route.v3.FilterConfig
      - envoy.config.route.v3.RouteConfiguration
      - envoy.config.trace.v3.OpenTelemetryConfig
      - envoy.extensions.access_loggers.open_telemetry.v3.OpenTelemetryAccessLogConfig
      - envoy.extensions.access_loggers.stream.v3.StdoutAccessLog
      - envoy.extensions.bootstrap.internal_listener.v3.InternalListener
      - envoy.extensions.clusters.dns.v3.DnsCluster
      - envoy.extensions.common.matching.v3.ExtensionWithMatcher
      - envoy.extensions.common.matching.v3.ExtensionWithMatcherPerRoute
      - envoy.extensions.compression.brotli.compressor.v3.Brotli
      - envoy.extensions.compression.gzip.compressor.v3.Gzip
      - envoy.extensions.compression.zstd.compressor.v3.Zstd
      - envoy.extensions.filters.common.matcher.action.v3.SkipFilter
      - envoy.extensions.filters.http.api_key_auth.v3.ApiKeyAuth
      - envoy.extensions.filters.http.basic_auth.v3.BasicAuth
      - envoy.extensions.filters.http.body_size_limit.v3.BodySizeLimit
      - envoy.extensions.filters.http.composite.v3.Composite
      - envoy.extensions.filters.http.composite.v3.ExecuteFilterAction
      - envoy.extensions.filters.http.compressor.v3.Compressor
      - envoy.extensions.filters.http.cors.v3.Cors
      - envoy.extensions.filters.http.cors.v3.CorsPolicy
      - envoy.extensions.filters.http.credential_injector.v3.CredentialInjector
      - envoy.extensions.filters.http.ext_authz.v3.ExtAuthz
      - envoy.extensions.filters.http.ext_authz.v3.ExtAuthzPerRoute
      - envoy.extensions.filters.http.fault.v3.HTTPFault
      - envoy.extensions.filters.http.filter_chain.v3.FilterChainConfig
      - envoy.extensions.filters.http.jwt_authn.v3.JwtAuthentication
      - envoy.extensions.filters.http.local_ratelimit.v3.LocalRateLimit
      - envoy.extensions.filters.http.lua.v3.Lua
      - envoy.extensions.filters.http.lua.v3.LuaPerRoute
      - envoy.extensions.filters.http.oauth2.v3.OAuth2
      - envoy.extensions.filters.http.rbac.v3.RBAC
      - envoy.extensions.filters.http.router.v3.Router
      - envoy.extensions.filters.http.stateful_session.v3.StatefulSessionPerRoute
      - envoy.extensions.filters.http.upstream_codec.v3.UpstreamCodec
      - envoy.extensions.filters.listener.proxy_protocol.v3.ProxyProtocol
      - envoy.extensions.filters.listener.tls_inspector.v3.TlsInspector
      - envoy.extensions.filters.network.connection_limit.v3.ConnectionLimit
      - envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager
      - envoy.extensions.filters.network.set_filter_state.v3.Config
      - envoy.extensions.filters.network.tcp_proxy.v3.TcpProxy
      - envoy.extensions.filters.udp.udp_proxy.v3.Route
      - envoy.extensions.filters.udp.udp_proxy.v3.UdpProxyConfig
      - envoy.extensions.http.early_header_mutation.header_mutation.v3.HeaderMutation
      - envoy.extensions.http.injected_credentials.generic.v3.Generic
      - envoy.extensions.http.original_ip_detection.custom_header.v3.CustomHeaderConfig
      - envoy.extensions.http.original_ip_detection.xff.v3.XffConfig
      - envoy.extensions.http.stateful_session.cookie.v3.CookieBasedSessionState
      - envoy.extensions.http.stateful_session.header.v3.HeaderBasedSessionState
      - envoy.extensions.resource_monitors.downstream_connections.v3.DownstreamConnectionsConfig
      - envoy.extensions.resource_monitors.fixed_heap.v3.FixedHeapConfig
      - envoy.extensions.retry.host.previous_hosts.v3.PreviousHostsPredicate
      - envoy.extensions.tracers.opentelemetry.samplers.v3.ParentBasedSamplerConfig
      - envoy.extensions.tracers.opentelemetry.samplers.v3.TraceIdRatioBasedSamplerConfig
      - envoy.extensions.transport_sockets.tls.v3.DownstreamTlsContext
      - envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext
      - envoy.extensions.upstreams.http.v3.HttpProtocolOptions
      - envoy.service.discovery.v3.AggregatedDiscoveryService
      - envoy.type.matcher.v3.HttpRequestHeaderMatchInput
plugins:
  - local: node_modules/.bin/protoc-gen-es
    out: api/envoy
    strategy: all
    include_imports: true
    opt: [target=ts, import_extension=ts]
