- <changed>: default/main
  listeners:
    - <like>: policy:default:policy+jwt
      name: policy:default:policy+oidc
      filter_chains:
        - <changed>: "@0"
          filters:
            - <changed>: envoy.filters.network.http_connection_manager
              typed_config:
                http_filters:
                  - name: policy:default:policy+oidc
                    config_discovery:
                      config_source: { ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3 }
                      type_urls: [ envoy.extensions.filters.http.filter_chain.v3.FilterChainConfig ]
                  - { <same>: [ envoy.filters.http.router ] }
                  - { <removed>: [ policy:default:policy+jwt ] }
    - { <same>: [ tcp-80 ] }
    - { <removed>: [ policy:default:policy+jwt ] }
  routes:
    - <changed>: http-80/routes
      virtual_hosts:
        - { <same>: [ "*" ] }
        - <changed>: app_test
          routes:
            - <changed>: HTTPRoute/default/web/0
              match: { path: /oauth2/callback, prefix: <removed> }
              direct_response: { status: 404 }
              typed_per_filter_config:
                postern.access_1:
                  filter_chain:
                    filters:
                      - <like>: default/policy+jwt/postern.check
                        name: default/policy+oidc/postern.check
                        typed_config:
                          http_service:
                            server_uri: { cluster: policy:default:policy+oidc }
                            authorization_request:
                              headers_to_add:
                                - { <same>: [ "@0", "@1" ] }
                                - { key: x-postern-cookies, value: "%DYNAMIC_METADATA(postern.login_cookies:cookies)%" }
                      - { <removed>: [ default/policy+jwt/postern.check ] }
              route: <removed>
            - { <like above>: HTTPRoute/default/web/0@0, match: { path: /oauth2/logout } }
            - <like above>: HTTPRoute/default/web/0@0
              match: { prefix: /, path: <removed> }
              route: { cluster: default/app/80, timeout: 0s }
              direct_response: <removed>
          typed_per_filter_config:
            postern.before_access: { config: {}, "@type": envoy.config.route.v3.FilterConfig }
            postern.login_cookies: { name: hide, "@type": envoy.extensions.filters.http.lua.v3.LuaPerRoute }
  clusters:
    - { <same>: [ default/app/80 ] }
    - { <like>: default/app/80, name: default/issuer/80 }
    - <like>: policy:default:policy+jwt
      name: policy:default:policy+oidc
      load_assignment:
        cluster_name: policy:default:policy+oidc
        endpoints:
          - <changed>: "@0"
            lb_endpoints:
              - <changed>: "@0"
                endpoint: { address: { envoy_internal_address: { server_listener_name: policy:default:policy+oidc } } }
    - name: policy:default:policy+oidc:secrets
      typed_extension_protocol_options:
        envoy.extensions.upstreams.http.v3.HttpProtocolOptions:
          explicit_http_config: { http_protocol_options: {} }
          http_filters:
            - name: envoy.filters.http.credential_injector
              typed_config:
                credential:
                  name: secret
                  typed_config:
                    credential:
                      name: policy:default:policy+oidc/client-secret
                      sds_config: { ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3 }
                    "@type": envoy.extensions.http.injected_credentials.generic.v3.Generic
                "@type": envoy.extensions.filters.http.credential_injector.v3.CredentialInjector
            - <like above>: envoy.filters.http.credential_injector@0
              typed_config: { credential: { typed_config: { credential: { name: policy:default:policy+oidc/session-key } } } }
            - name: envoy.filters.http.upstream_codec
              typed_config: { "@type": envoy.extensions.filters.http.upstream_codec.v3.UpstreamCodec }
          "@type": envoy.extensions.upstreams.http.v3.HttpProtocolOptions
    - { <removed>: [ default/issuer/80/keys, jwks-cache, policy:default:policy+jwt ] }
  endpoints:
    - { <same>: [ default/app/80 ] }
    - { cluster_name: default/issuer/80, endpoints: [ {} ] }
    - { <removed>: [ default/issuer/80/keys ] }
  secrets:
    - { name: policy:default:policy+oidc/client-secret, content: "[redacted]" }
    - { name: policy:default:policy+oidc/session-key, content: "[redacted]" }
  extensions:
    - name: policy:default:policy+oidc
      typed_config:
        default_filter_chain:
          filters:
            - name: postern.entrance
              typed_config:
                default_source_code: <lua>
                clear_route_cache: false
                filter_context: { identity: [], exempt: [], loginPaths: [ /oauth2/callback, /oauth2/logout ] }
                shared_vm_id: postern
                "@type": envoy.extensions.filters.http.lua.v3.Lua
            - name: postern.return_user
              typed_config:
                mutations:
                  response_mutations:
                    - append: { header: { key: x-postern-user, value: "%DYNAMIC_METADATA(envoy.filters.http.ext_authz:x-postern-user)%" } }
                "@type": envoy.extensions.filters.http.header_mutation.v3.HeaderMutation
            - name: postern.session
              typed_config:
                default_source_code: <lua>
                clear_route_cache: false
                filter_context: { client: shop, suffix: 072c8e38, domain: "", logoutPath: /oauth2/logout, needsIdToken: false }
                shared_vm_id: postern
                "@type": envoy.extensions.filters.http.lua.v3.Lua
            - name: postern.oidc
              typed_config:
                config:
                  token_endpoint: { uri: http://issuer.test/token, cluster: default/issuer/80, timeout: 10s }
                  authorization_endpoint: https://issuer.test/authorize
                  credentials: "[redacted]"
                  redirect_uri: "%REQ(x-forwarded-proto)%://%REQ(:authority)%/oauth2/callback"
                  redirect_path_matcher: { path: { exact: /oauth2/callback } }
                  signout_path: { path: { exact: /oauth2/logout } }
                  auth_scopes: [ openid, email ]
                  auth_type: BASIC_AUTH
                  default_expires_in: 3600s
                  deny_redirect_matcher: [ { name: x-postern-script, string_match: { exact: "true" } } ]
                  preserve_authorization_header: true
                  cookie_configs:
                    bearer_token_cookie_config: { same_site: LAX }
                    oauth_hmac_cookie_config: { same_site: LAX }
                    oauth_expires_cookie_config: { same_site: LAX }
                    id_token_cookie_config: { same_site: LAX }
                    refresh_token_cookie_config: { same_site: LAX }
                  forward_id_token: { header: x-postern-id-token }
                  token_cookie_chunking: {}
                "@type": envoy.extensions.filters.http.oauth2.v3.OAuth2
            - name: postern.subject
              typed_config:
                default_source_code: <lua>
                clear_route_cache: false
                shared_vm_id: postern
                "@type": envoy.extensions.filters.http.lua.v3.Lua
            - name: postern.session_end
              typed_config:
                default_source_code: <lua>
                clear_route_cache: false
                shared_vm_id: postern
                "@type": envoy.extensions.filters.http.lua.v3.Lua
            - name: postern.exit
              typed_config:
                default_source_code: <lua>
                clear_route_cache: false
                filter_context: { identity: [], asks: [] }
                shared_vm_id: postern
                "@type": envoy.extensions.filters.http.lua.v3.Lua
        "@type": envoy.extensions.filters.http.filter_chain.v3.FilterChainConfig
    - <same>: [ postern.after_access, postern.before_access, postern.gateway_limit_1s, postern.gateway_limit_3600s, postern.gateway_limit_60s, postern.gateway_limit_86400s, postern.route_limit_1s, postern.route_limit_3600s, postern.route_limit_60s, postern.route_limit_86400s ]
    - { <removed>: [ policy:default:policy+jwt ] }
