apiVersion: apps/v1
kind: Deployment
{{ include "postern.metadata" (list "postern" .Release.Namespace) }}
spec:
  replicas: {{ .Values.replicas }}
  strategy:
    rollingUpdate:
      maxUnavailable: 0
      maxSurge: 1
  selector:
    matchLabels:
      {{- include "postern.labels" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "postern.labels" . | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: postern
      {{- include "postern.pod" . | nindent 6 }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "postern.labels" . | nindent 14 }}
          matchLabelKeys: [pod-template-hash]
      containers:
        - name: postern
          {{- include "postern.container" (list . .Values.resources) | nindent 10 }}
          args:
            - serve
            - --namespace={{ .Release.Namespace }}
            - --xds-service=postern
            - "--health-address={{ .Values.healthAddress }}"
            - --accept-classes={{ .Values.acceptClasses }}
            - --log-level={{ .Values.logLevel }}
            {{- with .Values.namespaces }}
            - --watch-namespaces={{ join "," . }}
            {{- end }}
            {{- with .Values.proxyImage }}
            - {{ printf "--proxy-image=%s" . | quote }}
            {{- end }}
            {{- if .Values.allowExternalBackends }}
            - --allow-external-backends
            {{- end }}
            {{- if .Values.allowUnverifiedTLS }}
            - --allow-unverified-tls
            {{- end }}
            {{- with (.Values.sharedLimits | default dict).timeoutMs }}
            - --limit-timeout-ms={{ . }}
            {{- end }}
            {{- if .Values.protectClasses }}
            - --protect-classes
            {{- end }}
            {{- if .Values.selfService.enabled }}
            - --tenant-port=19002
            {{- end }}
          ports:
            - { name: xds, containerPort: 18000 }
            - { name: metrics, containerPort: 19001 }
            {{- if .Values.selfService.enabled }}
            - { name: tenants, containerPort: 19002 }
            {{- end }}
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
