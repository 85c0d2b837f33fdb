{{- define "quotaline.selector" -}}
app.kubernetes.io/name: quotaline
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "quotaline.labels" -}}
{{ include "quotaline.selector" . }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{/* This is the container's environment. An empty value is left out, so that the flag keeps its default. */}}
{{- define "quotaline.env" -}}
{{- $secret := required "secret.name is required: name an existing Secret that holds the URLs of Postgres and Redis" .Values.secret.name }}
{{- with .Values.jwt }}
{{- if and (or .issuer .audience .jwksURL .userClaim) (not (and .issuer .audience)) }}
{{- fail "JWTs need both jwt.issuer and jwt.audience" }}
{{- end }}
{{- end }}
{{- $secretKeys := dict
  "QUOTALINE_DATABASE_URL" .Values.secret.databaseURLKey
  "QUOTALINE_REDIS_URL" .Values.secret.redisURLKey
  "QUOTALINE_ADMIN_TOKEN" .Values.secret.adminTokenKey
}}
{{- $settings := dict
  "QUOTALINE_LISTEN" ":8080"
  "QUOTALINE_CHECK_LISTEN" ":8081"
  "QUOTALINE_SHUTDOWN_DELAY" (printf "%ds" (int .Values.shutdownDelaySeconds))
  "QUOTALINE_PUBLIC_URL" .Values.publicURL
  "QUOTALINE_TRUSTED_PROXIES" (join "," .Values.trustedProxies)
  "QUOTALINE_CONFIG" (and (or .Values.config .Values.configSecret.name) "/etc/quotaline/config.yaml")
  "QUOTALINE_JWT_ISSUER" .Values.jwt.issuer
  "QUOTALINE_JWT_AUDIENCE" .Values.jwt.audience
  "QUOTALINE_JWT_JWKS_URL" .Values.jwt.jwksURL
  "QUOTALINE_JWT_ACCOUNT_CLAIM" (and .Values.jwt.issuer .Values.jwt.accountClaim)
  "QUOTALINE_JWT_USER_CLAIM" .Values.jwt.userClaim
}}
{{- range $name, $key := $secretKeys }}
{{- if $key }}
- name: {{ $name }}
  valueFrom:
    secretKeyRef: {name: {{ quote $secret }}, key: {{ quote $key }}}
{{- end }}
{{- end }}
{{- range $name, $value := $settings }}
{{- if $value }}
- name: {{ $name }}
  value: {{ quote $value }}
{{- end }}
{{- end }}
{{- range .Values.extraEnv }}
{{- /* An override could put a secret in the manifest, or a delay beyond the grace period. */}}
{{- if or (hasKey $secretKeys .name) (hasKey $settings .name) }}
{{- fail (printf "extraEnv may not set %s, which the chart manages; see values.yaml" .name) }}
{{- end }}
- {{ toJson . }}
{{- end }}
{{- end }}
