{{- with .Values.config }}
{{- if $.Values.configSecret.name }}
{{- fail "set config or configSecret.name, not both" }}
{{- end }}
{{- $parsed := fromYaml . }}
{{- if $parsed.Error }}
{{- fail (printf "config must be the text of a config file, as from --set-file config=limits.yaml: %s" $parsed.Error) }}
{{- end }}
{{- /* JSON spells a field in one way, whatever the file's quoting or aliases. */}}
{{- if contains "\"secret\":" (toJson $parsed) }}
{{- fail "config has a secret field, which a ConfigMap would expose: use secret_sha256, or put the file in a Secret and set configSecret.name" }}
{{- end -}}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $.Release.Name }}-config
  labels: {{- include "quotaline.labels" $ | nindent 4 }}
data:
  config.yaml: {{ quote . }}
{{- end }}
