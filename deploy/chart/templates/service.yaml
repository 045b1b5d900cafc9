apiVersion: v1
kind: Service
{{ include "postern.metadata" (list "postern" .Release.Namespace) }}
spec:
  selector:
    {{- include "postern.labels" . | nindent 4 }}
  ports:
    - { name: xds, port: 18000, targetPort: xds }
