apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ quote .Release.Name }}
  labels: {{- include "quotaline.labels" . | nindent 4 }}
spec:
  maxUnavailable: 1
  # A pod that is not ready serves nothing, so it need not hold up a node's drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "quotaline.selector" . | nindent 6 }}
