{{- /* Kubernetes adds these roles' rules to its own view, edit and admin. None of them lets a user write status. */ -}}
{{- define "postern.userRole" -}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "postern.metadata" (list .name "") }}
    {{- range .to }}
    rbac.authorization.k8s.io/aggregate-to-{{ . }}: "true"
    {{- end }}
rules:
  - apiGroups: [{{ .group }}]
    resources: [{{ .resources }}]
    verbs: [{{ .verbs }}]
{{- end }}

{{- $view := dict "to" (list "view" "edit" "admin") "verbs" "get, list, watch" }}
{{- $edit := dict "to" (list "edit" "admin") "verbs" "create, update, patch, delete, deletecollection" }}
{{- if .Values.userRoles.enabled }}
{{- $kinds := dict "group" "postern.dev" "resources" "trafficpolicies, proxyconfigs" }}
{{ include "postern.userRole" (merge (dict "name" "postern-view") $view $kinds) }}
{{ include "postern.userRole" (merge (dict "name" "postern-edit") $edit $kinds) }}
{{- end }}
{{- if .Values.userRoles.routes }}
{{- $kinds := dict "group" "gateway.networking.k8s.io" "resources" "httproutes, grpcroutes, tlsroutes, tcproutes, udproutes, listenersets" }}
{{ include "postern.userRole" (merge (dict "name" "postern-routes-view") $view $kinds) }}
{{ include "postern.userRole" (merge (dict "name" "postern-routes-edit") $edit $kinds) }}
{{- end }}
