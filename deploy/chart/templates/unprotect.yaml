{{- /*
Once the controller is gone, nothing would take its finalizer off a class. The hook is left out of a plain
`helm template`: kubectl knows no hooks, and would run it at once and stop the controller.
*/ -}}
{{- if and .Values.protectClasses (include "postern.seesCluster" .) -}}
{{- $grant := dict "name" "postern-unprotect" "account" "postern-unprotect" "root" . -}}
apiVersion: v1
kind: ServiceAccount
{{ include "postern.metadata" (list "postern-unprotect" .Release.Namespace) }}
{{ include "postern.grant" (merge (dict "namespace" "" "rules" "postern.rules.unprotect.cluster") $grant) }}
{{ include "postern.grant" (merge (dict "namespace" .Release.Namespace "rules" "postern.rules.unprotect.own") $grant) }}
---
apiVersion: batch/v1
kind: Job
{{ include "postern.metadata" (list "postern-unprotect" .Release.Namespace) }}
  annotations:
    helm.sh/hook: pre-delete
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  backoffLimit: 1
  template:
    metadata:
      # Not the controller's labels, or it would wait for itself to stop.
      labels:
        app.kubernetes.io/name: postern
        app.kubernetes.io/component: unprotect
    spec:
      serviceAccountName: postern-unprotect
      restartPolicy: Never
      {{- include "postern.pod" . | nindent 6 }}
      containers:
        - name: unprotect
          {{- include "postern.container" (list . .Values.resources) | nindent 10 }}
          args: [unprotect, --namespace={{ .Release.Namespace }}, --deployment=postern]
{{- end }}
