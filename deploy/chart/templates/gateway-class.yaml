{{- /* Deleting the class stops its Gateways' proxies, so it and its settings outlive the release. */ -}}
{{- define "postern.kept" -}}
name: {{ quote .name }}
labels:
  app.kubernetes.io/name: postern
annotations:
  {{- merge (dict "helm.sh/resource-policy" "keep") (.annotations | default dict) | toYaml | nindent 2 }}
{{- end }}
{{- if .Values.gatewayClass.create -}}
apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata:
  {{- include "postern.kept" .Values.gatewayClass | nindent 2 }}
spec:
  controllerName: postern.dev/gateway-controller
{{- if .Values.proxyConfig }}
  parametersRef:
    group: postern.dev
    kind: ProxyConfig
    namespace: {{ quote .Release.Namespace }}
    name: {{ quote .Values.gatewayClass.name }}
---
apiVersion: postern.dev/v1alpha1
kind: ProxyConfig
metadata:
  namespace: {{ quote .Release.Namespace }}
  {{- include "postern.kept" .Values.gatewayClass | nindent 2 }}
spec:
  {{- toYaml .Values.proxyConfig | nindent 2 }}
{{- end }}
{{- end }}
