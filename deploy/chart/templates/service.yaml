apiVersion: v1
kind: Service
{{ include "postern.metadata" (list "postern" .Release.Namespace) }}
spec:
  selector:
    {{- include "postern.labels" . | nindent 4 }}
  ports:
    - { name: xds, port: 18000, targetPort: xds }
    {{- if .Values.selfService.enabled }}
    - { name: tenants, port: 19002, targetPort: tenants }
    {{- end }}
