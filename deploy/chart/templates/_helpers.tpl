{{/* Names are fixed: a cluster has one controller of this name, with one Lease and one CA. */}}

{{/* These also select what an uninstall removes, so the class and its ProxyConfig must not have both. */}}
{{- define "postern.labels" -}}
app.kubernetes.io/name: postern
app.kubernetes.io/component: controller
{{- end }}

{{/* Takes (list NAME NAMESPACE), with "" for an object that has no namespace. */}}
{{- define "postern.metadata" -}}
metadata:
  name: {{ first . }}
  {{- with last . }}
  namespace: {{ quote . }}
  {{- end }}
  labels:
    {{- include "postern.labels" . | nindent 4 }}
{{- end }}

{{/* A Role, or without a namespace a ClusterRole, and its binding. Takes name, namespace, account, rules and root. */}}
{{- define "postern.grant" -}}
{{- $kind := empty .namespace | ternary "ClusterRole" "Role" -}}
{{- $metadata := include "postern.metadata" (list .name .namespace) -}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
{{ $metadata }}
rules:
  {{- include .rules .root | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
{{ $metadata }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ .name }}
subjects:
  - kind: ServiceAccount
    name: {{ .account }}
    namespace: {{ quote .root.Release.Namespace }}
{{- end }}

{{/* Not empty if the kinds of a real cluster are known. A plain `helm template` knows only API groups. */}}
{{- define "postern.seesCluster" -}}
{{- if .Capabilities.APIVersions.Has "apps/v1/Deployment" }}true{{ end }}
{{- end }}

{{/* What the pods of the controller, the policy service and the uninstall hook have in common. */}}
{{- define "postern.pod" -}}
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  seccompProfile:
    type: RuntimeDefault
{{- range $field := list "imagePullSecrets" "nodeSelector" "tolerations" "affinity" "priorityClassName" }}
{{- with get $.Values $field }}
{{ dict $field . | toYaml }}
{{- end }}
{{- end }}
{{- end }}

{{/* Takes (list ROOT RESOURCES). */}}
{{- define "postern.container" -}}
{{- $root := first . -}}
image: {{ printf "%s:%s" $root.Values.image.repository ($root.Values.image.tag | default $root.Chart.AppVersion) | quote }}
imagePullPolicy: {{ $root.Values.image.pullPolicy }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]
{{- with last . }}
resources:
  {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}
