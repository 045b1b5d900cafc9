{{- if .Values.selfService.enabled }}
# Whoever has this in a namespace can run `postern status` and the like for that namespace.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "postern.metadata" (list "postern-tenant" "") }}
    rbac.authorization.k8s.io/aggregate-to-view: "true"
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
rules:
  - apiGroups: [postern.dev]
    resources: [viewtokens]
    verbs: [get]
---
# Lets the API server pass requests to one port of the controller, which answers none without a ViewToken.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
{{ include "postern.metadata" (list "postern-tenants" .Release.Namespace) }}
rules:
  - apiGroups: [""]
    resources: [services/proxy]
    resourceNames: ["https:postern:tenants"]
    verbs: [get, create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
{{ include "postern.metadata" (list "postern-tenants" .Release.Namespace) }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: postern-tenants
subjects:
  {{- range .Values.selfService.groups }}
  - apiGroup: rbac.authorization.k8s.io
    kind: Group
    name: {{ quote . }}
  {{- end }}
{{- end }}
