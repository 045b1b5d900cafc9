default/main:
  listeners:
    - name: tcp-80
      address:
        socket_address:
          address: 127.0.0.1
          port_value: 80
      filter_chains:
        - filters:
            - name: envoy.filters.network.http_connection_manager
              typed_config:
                stat_prefix: http-80
                rds:
                  config_source:
                    initial_fetch_timeout: 0s
                    resource_api_version: V3
                  route_config_name: http-80
                http_filters:
                  - name: postern.filters
                    config_discovery:
                      config_source:
                        initial_fetch_timeout: 0s
                        resource_api_version: V3
                      type_urls:
                        - type.googleapis.com/envoy.extensions.filters.http.filter_chain.v3.FilterChainConfig
                    disabled: true
                  - name: envoy.filters.http.router
                    typed_config:
                      suppress_envoy_headers: true
                      "@type": type.googleapis.com/envoy.extensions.filters.http.router.v3.Router
                http_protocol_options:
                  ignore_http_11_upgrade:
                    - prefix: TLS/
                http2_protocol_options:
                  max_concurrent_streams: 100
                  initial_stream_window_size: 131072
                  initial_connection_window_size: 26214400
                use_remote_address: true
                upgrade_configs:
                  - upgrade_type: websocket
                stream_idle_timeout: 300s
                normalize_path: true
                merge_slashes: true
                server_header_transformation: PASS_THROUGH
                common_http_protocol_options:
                  headers_with_underscores_action: DROP_HEADER
                request_headers_timeout: 30s
                path_with_escaped_slashes_action: KEEP_UNCHANGED
                early_header_mutation_extensions:
                  - name: envoy.http.early_header_mutation.header_mutation
                    typed_config:
                      mutations:
                        - remove_on_match:
                            key_matcher:
                              safe_regex:
                                regex: forwarded|forwarded-for|x-forwarded|x-original-forwarded-for|x-real-ip|x-client-ip|x-cluster-client-ip|client-ip|true-client-ip|cf-connecting-ip|fastly-client-ip|x-forwarded-host|x-forwarded-server|x-forwarded-port|x-original-host|x-forwarded-scheme|x-forwarded-protocol|x-forwarded-ssl|x-url-scheme|front-end-https|x-forwarded-method|x-forwarded-prefix|x-forwarded-path|x-forwarded-uri|x-original-uri|x-original-url|x-rewrite-url
                      "@type": type.googleapis.com/envoy.extensions.http.early_header_mutation.header_mutation.v3.HeaderMutation
                "@type": type.googleapis.com/envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager
          name: http-80
      per_connection_buffer_limit_bytes: 32768
      enable_reuse_port: false
      max_connections_to_accept_per_socket_event: 1
  routes:
    - name: http-80
      virtual_hosts:
        - name: "*"
          domains:
            - "*"
          routes:
            - match:
                prefix: /
                headers:
                  - name: :authority
                    invert_match: true
                    string_match:
                      safe_regex:
                        regex: (?:[\w-]+(?:\.[\w-]+)*\.?|\[[0-9A-Fa-f:.]+\])?(?::[0-9]*)?
              direct_response:
                status: 400
                body:
                  inline_string: |
                    The Host header must be a hostname or an address, with or without a port.
              typed_per_filter_config:
                postern.check_0:
                  disabled: true
                  "@type": type.googleapis.com/envoy.extensions.filters.http.ext_authz.v3.ExtAuthzPerRoute
                postern.check_1:
                  disabled: true
                  "@type": type.googleapis.com/envoy.extensions.filters.http.ext_authz.v3.ExtAuthzPerRoute
                postern.check_2:
                  disabled: true
                  "@type": type.googleapis.com/envoy.extensions.filters.http.ext_authz.v3.ExtAuthzPerRoute
                postern.check_3:
                  disabled: true
                  "@type": type.googleapis.com/envoy.extensions.filters.http.ext_authz.v3.ExtAuthzPerRoute
                postern.check_4:
                  disabled: true
                  "@type": type.googleapis.com/envoy.extensions.filters.http.ext_authz.v3.ExtAuthzPerRoute
                postern.check_5:
                  disabled: true
                  "@type": type.googleapis.com/envoy.extensions.filters.http.ext_authz.v3.ExtAuthzPerRoute
        - name: www_example_com
          domains:
            - www.example.com
            - www.example.com.
          routes:
            - match:
                headers:
                  - name: :method
                    string_match:
                      exact: GET
                  - name: :authority
                    invert_match: true
                    string_match:
                      contains: "@"
                path_separated_prefix: /v1.0
              route:
                cluster: default/app/80
                timeout: 0s
                regex_rewrite:
                  pattern:
                    regex: ^\Q/v1.0\E/?
                  substitution: /
              response_headers_to_add:
                - header:
                    key: X-Sure
                    value: 100%%
              name: HTTPRoute/default/web/strip
            - match:
                prefix: /
                headers:
                  - name: :authority
                    string_match:
                      safe_regex:
                        regex: .*:[0-9]+
                  - name: :authority
                    invert_match: true
                    string_match:
                      contains: "@"
              redirect:
                response_code: PERMANENT_REDIRECT
                scheme_redirect: https
                port_redirect: 443
              name: HTTPRoute/default/web/1
            - match:
                prefix: /
                headers:
                  - name: :authority
                    invert_match: true
                    string_match:
                      contains: "@"
              redirect:
                response_code: PERMANENT_REDIRECT
                scheme_redirect: https
              name: HTTPRoute/default/web/1
      max_direct_response_body_size_bytes: 65536
      ignore_port_in_host_matching: true
      typed_per_filter_config:
        postern.check_0:
          disabled: true
          "@type": type.googleapis.com/envoy.extensions.filters.http.ext_authz.v3.ExtAuthzPerRoute
        postern.check_1:
          disabled: true
          "@type": type.googleapis.com/envoy.extensions.filters.http.ext_authz.v3.ExtAuthzPerRoute
        postern.check_2:
          disabled: true
          "@type": type.googleapis.com/envoy.extensions.filters.http.ext_authz.v3.ExtAuthzPerRoute
        postern.check_3:
          disabled: true
          "@type": type.googleapis.com/envoy.extensions.filters.http.ext_authz.v3.ExtAuthzPerRoute
        postern.check_4:
          disabled: true
          "@type": type.googleapis.com/envoy.extensions.filters.http.ext_authz.v3.ExtAuthzPerRoute
        postern.check_5:
          disabled: true
          "@type": type.googleapis.com/envoy.extensions.filters.http.ext_authz.v3.ExtAuthzPerRoute
  clusters:
    - name: default/app/80
      type: EDS
      eds_cluster_config:
        eds_config:
          initial_fetch_timeout: 15s
          resource_api_version: V3
      connect_timeout: 5s
      per_connection_buffer_limit_bytes: 32768
      lb_policy: LEAST_REQUEST
      circuit_breakers:
        thresholds:
          - max_connections: 1000000
            max_pending_requests: 1000000
            max_requests: 1000000
            max_retries: 1000000
      typed_extension_protocol_options:
        envoy.extensions.upstreams.http.v3.HttpProtocolOptions:
          common_http_protocol_options:
            idle_timeout: 4s
          explicit_http_config:
            http_protocol_options: {}
          retry_policy:
            retry_on: connect-failure,refused-stream,reset-before-request
            num_retries: 2
            retry_host_predicate:
              - name: envoy.retry_host_predicates.previous_hosts
                typed_config:
                  "@type": type.googleapis.com/envoy.extensions.retry.host.previous_hosts.v3.PreviousHostsPredicate
            host_selection_retry_max_attempts: "100"
          "@type": type.googleapis.com/envoy.extensions.upstreams.http.v3.HttpProtocolOptions
  endpoints:
    - cluster_name: default/app/80
      endpoints:
        - {}
  extensions:
    - name: postern.filters
      typed_config:
        default_filter_chain:
          filters:
            - name: postern.ceded
              typed_config:
                source_codes:
                  check:
                    inline_string: |-
                      function envoy_on_request(handle)
                        local host = handle:headers():get(":authority"):lower():gsub(":[^:]*$", ""):gsub("%.$", "")
                        local serverName = handle:streamInfo():requestedServerName():gsub("%.$", "")
                        if host ~= serverName then return handle:respond({[":status"] = "421"}, nil) end
                        handle:streamInfo():drainConnectionUponCompletion()
                      end
                shared_vm_id: postern
                "@type": type.googleapis.com/envoy.extensions.filters.http.lua.v3.Lua
            - name: postern.login_cookies
              typed_config:
                source_codes:
                  hide:
                    inline_string: |
                      
                      local KINDS = {Access = true, ID = true, Refresh = true, HMAC = true, Expires = true, Nonce = true, Verifier = true}

                      function envoy_on_request(handle)
                        local headers, kept, taken = handle:headers(), {}, {}
                        for index = 0, headers:getNumValues("cookie") - 1 do
                          for cookie in headers:getAtIndex("cookie", index):gmatch("[^;%s][^;]*") do
                            table.insert(KINDS[cookie:match("^Postern(%a+)%-%x%x%x%x%x%x%x%x[.=_-]")] and taken or kept, cookie)
                          end
                        end
                        if #taken == 0 then return end
                        if #kept == 0 then headers:remove("cookie") else headers:replace("cookie", table.concat(kept, "; ")) end
                        handle:streamInfo():dynamicMetadata():set("postern.login_cookies", "cookies", table.concat(taken, "; "))
                      end
                clear_route_cache: false
                shared_vm_id: postern
                "@type": type.googleapis.com/envoy.extensions.filters.http.lua.v3.Lua
            - name: postern.compression
              typed_config:
                extension_config:
                  name: composite
                  typed_config:
                    "@type": type.googleapis.com/envoy.extensions.filters.http.composite.v3.Composite
                "@type": type.googleapis.com/envoy.extensions.common.matching.v3.ExtensionWithMatcher
            - name: postern.error_pages
              typed_config:
                source_codes:
                  pages:
                    inline_string: |
                      
                      function envoy_on_request(handle)
                        local headers, notes = handle:headers(), handle:streamInfo():dynamicMetadata()
                        if handle:filterContext():get("drops") then return notes:set("postern.error_pages", "passed", true) end
                        notes:set("postern.error_pages", "request", {
                          method = headers:get(":method"), accept = headers:get("accept") or "*/*", path = headers:get(":path"):match("^[^?]*"),
                        })
                      end

                      local function pageFor(status, pages)
                        for _, page in ipairs(pages) do
                          for _, code in ipairs(page.codes) do if code == status then return page end end
                        end
                      end

                      function envoy_on_response(handle)
                        local headers = handle:headers()
                        local status = headers:get(":status")
                        local page = pageFor(tonumber(status), handle:filterContext():get("pages"))
                        local notes = page and handle:streamInfo():dynamicMetadata():get("postern.error_pages") or {}
                        local request = notes.request
                        if not request or request.method == "HEAD" or (page.onlyIfPassed and not notes.passed) then return end

                        if not page.body then
                          -- The next filter buffers the body, so one that might not fit is dropped here as it passes.
                          if (tonumber(headers:get("content-length") or "") or math.huge) <= 16384 then return end
                          headers:remove("content-length")
                          headers:remove("content-encoding")
                          for chunk in handle:bodyChunks() do chunk:setBytes("") end
                          return
                        end

                        -- Once anything has been waited for, it is too late to begin buffering.
                        handle:body(true)
                        local body, contentType = page.body, page.contentType
                        if type(body) == "table" then
                          local answer
                          answer, body = handle:httpCall(body.backend, {
                            [":method"] = "GET", [":authority"] = body.host, [":path"] = body.path,
                            accept = request.accept, ["x-format"] = request.accept, ["x-code"] = status, ["x-original-uri"] = request.path,
                          }, nil, {timeout_ms = 5000, send_xff = false})
                          -- Such servers answer 200, or the status that they were given. Envoy's own failure to reach one has no Date.
                          if not body or (answer[":status"] ~= "200" and (answer[":status"] ~= status or not answer["date"])) then return end
                          contentType = answer["content-type"] or contentType
                        end

                        handle:body(true):setBytes(body)
                        headers = handle:headers()
                        for _, name in ipairs({"content-encoding", "content-range", "etag", "last-modified"}) do headers:remove(name) end
                        headers:replace("content-type", contentType)
                        headers:replace("content-length", tostring(#body))
                      end
                clear_route_cache: false
                shared_vm_id: postern
                "@type": type.googleapis.com/envoy.extensions.filters.http.lua.v3.Lua
            - name: postern.listener_auth_0
              typed_config:
                extension_config:
                  name: composite
                  typed_config:
                    "@type": type.googleapis.com/envoy.extensions.filters.http.composite.v3.Composite
                "@type": type.googleapis.com/envoy.extensions.common.matching.v3.ExtensionWithMatcher
            - name: postern.listener_auth_1
              typed_config:
                extension_config:
                  name: composite
                  typed_config:
                    "@type": type.googleapis.com/envoy.extensions.filters.http.composite.v3.Composite
                "@type": type.googleapis.com/envoy.extensions.common.matching.v3.ExtensionWithMatcher
            - name: envoy.filters.http.cors
              typed_config:
                "@type": type.googleapis.com/envoy.extensions.filters.http.cors.v3.Cors
            - name: postern.size_limit
              typed_config:
                extension_config:
                  name: composite
                  typed_config:
                    "@type": type.googleapis.com/envoy.extensions.filters.http.composite.v3.Composite
                "@type": type.googleapis.com/envoy.extensions.common.matching.v3.ExtensionWithMatcher
            - name: postern.check_0
              typed_config:
                http_service:
                  server_uri:
                    uri: http://checkpoint
                    cluster: no-checkpoint
                    timeout: 30s
                status_on_error:
                  code: InternalServerError
                allowed_headers:
                  patterns:
                    - safe_regex:
                        regex: "[^:].*"
                charge_cluster_response_stats: false
                disallowed_headers:
                  patterns:
                    - exact: content-type
                      ignore_case: true
                    - exact: content-length
                      ignore_case: true
                    - exact: transfer-encoding
                      ignore_case: true
                    - exact: connection
                      ignore_case: true
                    - exact: upgrade
                      ignore_case: true
                    - exact: expect
                      ignore_case: true
                    - prefix: x-envoy-
                    - prefix: x-postern-
                emit_client_span: false
                "@type": type.googleapis.com/envoy.extensions.filters.http.ext_authz.v3.ExtAuthz
            - name: postern.check_1
              typed_config:
                http_service:
                  server_uri:
                    uri: http://checkpoint
                    cluster: no-checkpoint
                    timeout: 30s
                status_on_error:
                  code: InternalServerError
                allowed_headers:
                  patterns:
                    - safe_regex:
                        regex: "[^:].*"
                charge_cluster_response_stats: false
                disallowed_headers:
                  patterns:
                    - exact: content-type
                      ignore_case: true
                    - exact: content-length
                      ignore_case: true
                    - exact: transfer-encoding
                      ignore_case: true
                    - exact: connection
                      ignore_case: true
                    - exact: upgrade
                      ignore_case: true
                    - exact: expect
                      ignore_case: true
                    - prefix: x-envoy-
                    - prefix: x-postern-
                emit_client_span: false
                "@type": type.googleapis.com/envoy.extensions.filters.http.ext_authz.v3.ExtAuthz
            - name: postern.check_2
              typed_config:
                http_service:
                  server_uri:
                    uri: http://checkpoint
                    cluster: no-checkpoint
                    timeout: 30s
                status_on_error:
                  code: InternalServerError
                allowed_headers:
                  patterns:
                    - safe_regex:
                        regex: "[^:].*"
                charge_cluster_response_stats: false
                disallowed_headers:
                  patterns:
                    - exact: content-type
                      ignore_case: true
                    - exact: content-length
                      ignore_case: true
                    - exact: transfer-encoding
                      ignore_case: true
                    - exact: connection
                      ignore_case: true
                    - exact: upgrade
                      ignore_case: true
                    - exact: expect
                      ignore_case: true
                    - prefix: x-envoy-
                    - prefix: x-postern-
                emit_client_span: false
                "@type": type.googleapis.com/envoy.extensions.filters.http.ext_authz.v3.ExtAuthz
            - name: postern.check_3
              typed_config:
                http_service:
                  server_uri:
                    uri: http://checkpoint
                    cluster: no-checkpoint
                    timeout: 30s
                status_on_error:
                  code: InternalServerError
                allowed_headers:
                  patterns:
                    - safe_regex:
                        regex: "[^:].*"
                charge_cluster_response_stats: false
                disallowed_headers:
                  patterns:
                    - exact: content-type
                      ignore_case: true
                    - exact: content-length
                      ignore_case: true
                    - exact: transfer-encoding
                      ignore_case: true
                    - exact: connection
                      ignore_case: true
                    - exact: upgrade
                      ignore_case: true
                    - exact: expect
                      ignore_case: true
                    - prefix: x-envoy-
                    - prefix: x-postern-
                emit_client_span: false
                "@type": type.googleapis.com/envoy.extensions.filters.http.ext_authz.v3.ExtAuthz
            - name: postern.check_4
              typed_config:
                http_service:
                  server_uri:
                    uri: http://checkpoint
                    cluster: no-checkpoint
                    timeout: 30s
                status_on_error:
                  code: InternalServerError
                allowed_headers:
                  patterns:
                    - safe_regex:
                        regex: "[^:].*"
                charge_cluster_response_stats: false
                disallowed_headers:
                  patterns:
                    - exact: content-type
                      ignore_case: true
                    - exact: content-length
                      ignore_case: true
                    - exact: transfer-encoding
                      ignore_case: true
                    - exact: connection
                      ignore_case: true
                    - exact: upgrade
                      ignore_case: true
                    - exact: expect
                      ignore_case: true
                    - prefix: x-envoy-
                    - prefix: x-postern-
                emit_client_span: false
                "@type": type.googleapis.com/envoy.extensions.filters.http.ext_authz.v3.ExtAuthz
            - name: postern.check_5
              typed_config:
                http_service:
                  server_uri:
                    uri: http://checkpoint
                    cluster: no-checkpoint
                    timeout: 30s
                status_on_error:
                  code: InternalServerError
                allowed_headers:
                  patterns:
                    - safe_regex:
                        regex: "[^:].*"
                charge_cluster_response_stats: false
                disallowed_headers:
                  patterns:
                    - exact: content-type
                      ignore_case: true
                    - exact: content-length
                      ignore_case: true
                    - exact: transfer-encoding
                      ignore_case: true
                    - exact: connection
                      ignore_case: true
                    - exact: upgrade
                      ignore_case: true
                    - exact: expect
                      ignore_case: true
                    - prefix: x-envoy-
                    - prefix: x-postern-
                emit_client_span: false
                "@type": type.googleapis.com/envoy.extensions.filters.http.ext_authz.v3.ExtAuthz
            - name: postern.error_bodies
              typed_config:
                source_codes:
                  pages:
                    inline_string: |
                      
                      function envoy_on_request(handle)
                        local headers, notes = handle:headers(), handle:streamInfo():dynamicMetadata()
                        if handle:filterContext():get("drops") then return notes:set("postern.error_pages", "passed", true) end
                        notes:set("postern.error_pages", "request", {
                          method = headers:get(":method"), accept = headers:get("accept") or "*/*", path = headers:get(":path"):match("^[^?]*"),
                        })
                      end

                      local function pageFor(status, pages)
                        for _, page in ipairs(pages) do
                          for _, code in ipairs(page.codes) do if code == status then return page end end
                        end
                      end

                      function envoy_on_response(handle)
                        local headers = handle:headers()
                        local status = headers:get(":status")
                        local page = pageFor(tonumber(status), handle:filterContext():get("pages"))
                        local notes = page and handle:streamInfo():dynamicMetadata():get("postern.error_pages") or {}
                        local request = notes.request
                        if not request or request.method == "HEAD" or (page.onlyIfPassed and not notes.passed) then return end

                        if not page.body then
                          -- The next filter buffers the body, so one that might not fit is dropped here as it passes.
                          if (tonumber(headers:get("content-length") or "") or math.huge) <= 16384 then return end
                          headers:remove("content-length")
                          headers:remove("content-encoding")
                          for chunk in handle:bodyChunks() do chunk:setBytes("") end
                          return
                        end

                        -- Once anything has been waited for, it is too late to begin buffering.
                        handle:body(true)
                        local body, contentType = page.body, page.contentType
                        if type(body) == "table" then
                          local answer
                          answer, body = handle:httpCall(body.backend, {
                            [":method"] = "GET", [":authority"] = body.host, [":path"] = body.path,
                            accept = request.accept, ["x-format"] = request.accept, ["x-code"] = status, ["x-original-uri"] = request.path,
                          }, nil, {timeout_ms = 5000, send_xff = false})
                          -- Such servers answer 200, or the status that they were given. Envoy's own failure to reach one has no Date.
                          if not body or (answer[":status"] ~= "200" and (answer[":status"] ~= status or not answer["date"])) then return end
                          contentType = answer["content-type"] or contentType
                        end

                        handle:body(true):setBytes(body)
                        headers = handle:headers()
                        for _, name in ipairs({"content-encoding", "content-range", "etag", "last-modified"}) do headers:remove(name) end
                        headers:replace("content-type", contentType)
                        headers:replace("content-length", tostring(#body))
                      end
                clear_route_cache: false
                shared_vm_id: postern
                "@type": type.googleapis.com/envoy.extensions.filters.http.lua.v3.Lua
            - name: postern.route_auth_0
              typed_config:
                extension_config:
                  name: composite
                  typed_config:
                    "@type": type.googleapis.com/envoy.extensions.filters.http.composite.v3.Composite
                "@type": type.googleapis.com/envoy.extensions.common.matching.v3.ExtensionWithMatcher
            - name: postern.route_auth_1
              typed_config:
                extension_config:
                  name: composite
                  typed_config:
                    "@type": type.googleapis.com/envoy.extensions.filters.http.composite.v3.Composite
                "@type": type.googleapis.com/envoy.extensions.common.matching.v3.ExtensionWithMatcher
            - name: envoy.filters.http.stateful_session
              typed_config:
                "@type": type.googleapis.com/envoy.extensions.filters.http.stateful_session.v3.StatefulSession
            - name: postern.retry_budget
              typed_config:
                source_codes:
                  spent:
                    inline_string: |-
                      function envoy_on_response(handle)
                        local headers = handle:headers()
                        if (headers:get("x-postern-flags") or ""):find("UO") then headers:replace(":status", "503") end
                        headers:remove("x-postern-flags")
                      end
                shared_vm_id: postern
                "@type": type.googleapis.com/envoy.extensions.filters.http.lua.v3.Lua
        "@type": type.googleapis.com/envoy.extensions.filters.http.filter_chain.v3.FilterChainConfig
