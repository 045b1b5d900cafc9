# A Prometheus rule file. With alerts.enabled, the chart installs it as a PrometheusRule.
groups:
  - name: postern-controller
    rules:
      - alert: PosternHasNoLeader
        expr: absent(postern_leader == 1)
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: No replica of Postern holds the Lease, or none is scraped.
          description: >-
            Status and the proxies' objects are not being written. Check that the controller's pods are ready and are
            targets of Prometheus, and read their logs for errors from the API server.

      - alert: PosternCannotFollowKind
        expr: max by (kind) (postern_kind_stale == 1 or postern_kind_unsynced == 1)
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: Postern cannot follow changes to {{ $labels.kind }} objects.
          description: >-
            Those changes do not reach the proxies. The controller's /readyz gives the reason. Restore its rights, or
            its connection to the API server.

      - alert: PosternStatusIsBehind
        expr: postern_status_backlog > 0 and postern_leader == 1
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: The status of {{ $value }} objects is still to be stored.
          description: >-
            Traffic is not affected, but whatever waits for status is. The leader's log says why its writes fail. Look
            for an admission webhook that refuses them, or for throttling by the API server.

      # Here and below, the second half covers what happened before a replica's first scrape.
      - alert: PosternTranslationFailed
        expr: |
          increase(postern_translation_failures_total[1h]) > 0
          or (postern_translation_failures_total > 0 unless postern_translation_failures_total offset 1h)
        labels: { severity: warning }
        annotations:
          summary: Postern failed to translate an object.
          description: >-
            A route that is affected answers 500. The log of {{ $labels.instance }} names the object. Undo its last
            change, and report the error as a bug.

      - alert: PosternProxyRejectedUpdate
        expr: |
          sum by (type) (
            increase(postern_xds_nacks_total[1h]) > 0
            or (postern_xds_nacks_total > 0 unless postern_xds_nacks_total offset 1h)
          )
        labels: { severity: warning }
        annotations:
          summary: A proxy rejected an update of type {{ $labels.type }}.
          description: >-
            The object at fault fails closed, and new proxy pods stay unready. Find it with `kubectl get events -A
            --field-selector reason=RejectedByProxy`, undo its last change, and report Envoy's reason as a bug.

      - alert: PosternCertificateExpires
        expr: min by (secret) (postern_certificate_expiry_timestamp_seconds) - time() < 14 * 86400
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: The certificate in Secret {{ $labels.secret }} expires within 14 days, or has expired.
          description: Renew it, or find out why its issuer has not. The proxies pick up the new one by themselves.

      # Each is renewed with a third of its life left: the CA lasts a year, and a replica's certificate 30 days.
      - alert: PosternXdsCertificateNotRenewed
        expr: |
          postern_xds_ca_expiry_timestamp_seconds - time() < 30 * 86400
          or postern_xds_certificate_expiry_timestamp_seconds - time() < 5 * 86400
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Postern has not renewed its xDS CA or certificate.
          description: >-
            Once it expires, no proxy can connect. Read the log of {{ $labels.instance }}, and check that Postern can
            read and update the Secret postern-xds-ca.

  - name: postern-proxies
    rules:
      - alert: PosternProxyDisconnected
        expr: count by (postern_gateway) (envoy_control_plane_connected_state{postern_gateway!=""} == 0)
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "{{ $value }} proxies of Gateway {{ $labels.postern_gateway }} are not connected to Postern."
          description: >-
            They follow no change, not even of endpoints. If postern_xds_refusals_total rises, its label gives the
            reason. Otherwise check that the controller is ready, and that no NetworkPolicy blocks its Service.

      - alert: PosternGatewayAnswersErrors
        expr: |
          sum by (postern_gateway) (rate(envoy_http_downstream_rq_xx{postern_gateway!="", envoy_http_conn_manager_prefix=~"https?-[0-9]+", envoy_response_code_class="5"}[5m]))
          / sum by (postern_gateway) (rate(envoy_http_downstream_rq_xx{postern_gateway!="", envoy_http_conn_manager_prefix=~"https?-[0-9]+"}[5m]))
          > 0.05
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Gateway {{ $labels.postern_gateway }} answers {{ $value | humanizePercentage }} of requests with 5xx.
          description: >-
            `postern top` shows which routes fail, and why.

      # It needs metrics.perRoute. Its label `namespace` lets Alertmanager send it to the team that owns the route.
      - alert: PosternRouteAnswersErrors
        expr: |
          sum by (postern_gateway, route_namespace, route_name) (
            rate(envoy_vhost_route_upstream_rq_xx{postern_gateway!="", route_name!="", envoy_response_code_class="5"}[5m])
            or rate(envoy_route_local_replies{postern_gateway!="", envoy_response_code=~"5.."}[5m])
          ) / sum by (postern_gateway, route_namespace, route_name) (
            rate(envoy_vhost_route_upstream_rq_xx{postern_gateway!="", route_name!=""}[5m])
            or rate(envoy_route_local_replies{postern_gateway!=""}[5m])
          ) > 0.05
        for: 10m
        labels: { severity: warning, namespace: "{{ $labels.route_namespace }}" }
        annotations:
          summary: Route {{ $labels.route_namespace }}/{{ $labels.route_name }} answers {{ $value | humanizePercentage }} of requests with 5xx.
          description: >-
            For the cause, run: postern logs -n {{ $labels.route_namespace }} --route {{ $labels.route_name }} --status 5xx

      # A backend that is sent nothing, such as a canary of weight 0, may have no endpoints.
      - alert: PosternBackendHasNoEndpoints
        expr: |
          sum by (postern_gateway, backend_namespace, backend_service) (
            rate(envoy_cluster_upstream_cx_none_healthy{postern_gateway!="", backend_service!=""}[5m])
          ) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Backend {{ $labels.backend_namespace }}/{{ $labels.backend_service }} gets traffic, but has no endpoints.
          description: >-
            Gateway {{ $labels.postern_gateway }} answers 503 or closes the connection. Check that the Service selects
            ready pods, and that its BackendTLSPolicy, if it has one, is accepted.
