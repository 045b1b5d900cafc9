{{- /*
The policy service has two servers, each with a Deployment: postern-policy checks the password hashes that Envoy cannot, and
postern-limits counts for shared rate limits. Running proxies depend on them, so like the proxies they outlive the release.
The controller makes their Secret, and scales them.
*/ -}}
{{- define "postern.policy.labels" -}}
app.kubernetes.io/name: {{ .name }}
app.kubernetes.io/component: policy-service
{{- end }}
{{- define "postern.policy.metadata" -}}
metadata:
  name: {{ .name }}
  namespace: {{ quote .namespace }}
  labels:
    {{- include "postern.policy.labels" . | nindent 4 }}
  annotations:
    helm.sh/resource-policy: keep
{{- end -}}
{{- $sharedLimits := .Values.sharedLimits | default dict }}
{{- $store := $sharedLimits.store | default dict }}
{{- if and $store.secretName (not $store.url) }}
{{- fail "sharedLimits.store.secretName does nothing without sharedLimits.store.url" }}
{{- end }}
{{- $limits := dict "name" "postern-limits" "isForLimits" true "resources" $sharedLimits.resources "storeSecret" $store.secretName }}
{{- $passwords := dict "name" "postern-policy" "resources" (.Values.policyService | default dict).resources }}
{{- range $server := list $limits $passwords }}
{{- $_ := set $server "namespace" $.Release.Namespace }}
---
apiVersion: apps/v1
kind: Deployment
{{ include "postern.policy.metadata" $server }}
    {{- if $server.isForLimits }}
    postern.dev/single-replica: {{ not $store.url | quote }}
    {{- end }}
spec:
  # There is no `replicas`, so that applying this again leaves the controller's choice alone.
  strategy:
    rollingUpdate:
      maxUnavailable: 0
      maxSurge: 1
  selector:
    matchLabels:
      {{- include "postern.policy.labels" $server | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "postern.policy.labels" $server | nindent 8 }}
      {{- with $.Values.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      automountServiceAccountToken: false
      {{- include "postern.pod" $ | nindent 6 }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "postern.policy.labels" $server | nindent 14 }}
          matchLabelKeys: [pod-template-hash]
      containers:
        - name: policy-service
          {{- include "postern.container" (list $ $server.resources) | nindent 10 }}
          args:
            - policy-service
            - --keys=/keys
            {{- if $server.isForLimits }}
            - --serve=limits
            {{- with $store.url }}
            - {{ printf "--limit-store=%s" . | quote }}
            {{- end }}
            {{- end }}
            {{- if $server.storeSecret }}
            - --limit-store-secret=/store
            {{- end }}
          ports:
            - { name: https, containerPort: 8443 }
          readinessProbe:
            tcpSocket: { port: https }
            periodSeconds: 1
            timeoutSeconds: 5
          volumeMounts:
            - { name: keys, mountPath: /keys, readOnly: true }
            {{- if $server.storeSecret }}
            - { name: store, mountPath: /store, readOnly: true }
            {{- end }}
      volumes:
        - name: keys
          secret: { secretName: postern-policy }
        {{- with $server.storeSecret }}
        - name: store
          secret: { secretName: {{ quote . }} }
        {{- end }}
---
apiVersion: v1
kind: Service
{{ include "postern.policy.metadata" $server }}
spec:
  selector:
    {{- include "postern.policy.labels" $server | nindent 4 }}
  ports:
    - { name: https, port: 8443, targetPort: https }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
{{ include "postern.policy.metadata" $server }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "postern.policy.labels" $server | nindent 6 }}
{{- end }}
