{{- /*
The policy service checks the password hashes that Envoy cannot. Running proxies depend on it, so like them it outlives
the release. The controller makes its Secret, and scales it.
*/ -}}
{{- define "postern.policy.labels" -}}
app.kubernetes.io/name: postern-policy
app.kubernetes.io/component: policy-service
{{- end }}
{{- define "postern.policy.metadata" -}}
metadata:
  name: postern-policy
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "postern.policy.labels" . | nindent 4 }}
  annotations:
    helm.sh/resource-policy: keep
{{- end -}}
apiVersion: apps/v1
kind: Deployment
{{ include "postern.policy.metadata" . }}
spec:
  # There is no `replicas`, so that applying this again leaves the controller's choice alone.
  strategy:
    rollingUpdate:
      maxUnavailable: 0
      maxSurge: 1
  selector:
    matchLabels:
      {{- include "postern.policy.labels" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "postern.policy.labels" . | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      automountServiceAccountToken: false
      {{- include "postern.pod" . | nindent 6 }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "postern.policy.labels" . | nindent 14 }}
          matchLabelKeys: [pod-template-hash]
      containers:
        - name: policy-service
          {{- include "postern.container" (list . (.Values.policyService | default dict).resources) | nindent 10 }}
          args: [policy-service, --keys=/keys]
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
apiVersion: v1
kind: Service
{{ include "postern.policy.metadata" . }}
spec:
  selector:
    {{- include "postern.policy.labels" . | nindent 4 }}
  ports:
    - { name: https, port: 8443, targetPort: https }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
{{ include "postern.policy.metadata" . }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "postern.policy.labels" . | nindent 6 }}
