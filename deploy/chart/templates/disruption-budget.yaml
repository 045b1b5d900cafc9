apiVersion: policy/v1
kind: PodDisruptionBudget
{{ include "postern.metadata" (list "postern" .Release.Namespace) }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "postern.labels" . | nindent 6 }}
