{{- range $name, $port := dict "check" 8081 "pages" 8080 }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $.Release.Name }}-{{ $name }}
  labels: {{- include "quotaline.labels" $ | nindent 4 }}
spec:
  type: ClusterIP
  selector: {{- include "quotaline.selector" $ | nindent 4 }}
  ports:
    - {name: http, port: {{ $port }}, targetPort: {{ $name }}}
{{- end }}
