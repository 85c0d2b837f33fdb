{{- $repository := required "image.repository is required: no image is published, so build the Dockerfile and push it" .Values.image.repository }}
{{- $tag := required "image.tag is required: name the tag that you pushed" .Values.image.tag }}
{{- /* After its delay, the server drains for up to 35 s. It then makes three writes to Postgres, each with a timeout of a minute. */}}
{{- $drainSeconds := 35 }}
{{- $flushSeconds := 180 }}
{{- $exitSeconds := 5 -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ quote .Release.Name }}
  labels: {{- include "quotaline.labels" . | nindent 4 }}
spec:
  replicas: {{ int .Values.replicas }}
  selector:
    matchLabels: {{- include "quotaline.selector" . | nindent 6 }}
  # An old pod stops only once its replacement is ready.
  strategy:
    type: RollingUpdate
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  # Scheduling and pulling the image come before the start.
  progressDeadlineSeconds: {{ add .Values.startupTimeoutSeconds 300 }}
  template:
    metadata:
      labels: {{- include "quotaline.labels" . | nindent 8 }}
      {{- with .Values.config }}
      annotations:
        # The file is read only at start, so a change must replace the pods.
        checksum/config: {{ sha256sum . | quote }}
      {{- end }}
    spec:
      terminationGracePeriodSeconds: {{ add .Values.shutdownDelaySeconds $drainSeconds $flushSeconds $exitSeconds }}
      # Service links would add variables named QUOTALINE_*, the prefix from which the server reads its flags.
      enableServiceLinks: false
      automountServiceAccountToken: false
      {{- with .Values.image.pullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ quote . }}
        {{- end }}
      {{- end }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "quotaline.selector" . | nindent 14 }}
          # Counting the pods that a rollout is about to remove would leave the new ones uneven.
          matchLabelKeys: [pod-template-hash]
      containers:
        - name: quotaline
          image: {{ printf "%s:%s" $repository $tag | quote }}
          args: [serve]
          env: {{- include "quotaline.env" . | trim | nindent 12 }}
          ports:
            - {name: pages, containerPort: 8080}
            - {name: check, containerPort: 8081}
          # The ports accept connections during migrations but answer only afterwards, so a TCP probe would pass too early.
          startupProbe:
            httpGet: {path: /healthz, port: check}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: {{ div (add1 .Values.startupTimeoutSeconds) 2 }}
          # A restart loses buffered usage, so it takes a minute of silence.
          livenessProbe:
            httpGet: {path: /healthz, port: check}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          # An outage of Postgres or Redis only slows this probe by half a second, so the pods stay in service.
          readinessProbe:
            httpGet: {path: /readyz, port: check}
            periodSeconds: 5
            timeoutSeconds: 3
            failureThreshold: 3
          resources: {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
      {{- if or .Values.config .Values.configSecret.name }}
          volumeMounts:
            - {name: config, mountPath: /etc/quotaline, readOnly: true}
      volumes:
        - name: config
          {{- if .Values.config }}
          configMap: {name: {{ .Release.Name }}-config}
          {{- else }}
          secret:
            secretName: {{ quote .Values.configSecret.name }}
            items: [{key: {{ quote .Values.configSecret.key }}, path: config.yaml}]
          {{- end }}
      {{- end }}
