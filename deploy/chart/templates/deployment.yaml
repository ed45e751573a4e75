{{- include "gameserver.checks" . -}}
{{- $clustered := include "gameserver.clustered" . -}}
{{- $onVolume := include "gameserver.onVolume" . -}}
{{- $scheme := ternary "HTTP" "HTTPS" (empty (fromYaml .Values.config).tls) -}}
{{- $delay := ternary 0 (int .Values.drain.delaySeconds) (empty $clustered) -}}
apiVersion: apps/v1
kind: {{ ternary "StatefulSet" "Deployment" (empty (or $clustered $onVolume)) }}
metadata:
  {{- include "gameserver.metadata" (list . "") | nindent 2 }}
spec:
  {{- if not .Values.autoscaling.enabled }}
  replicas: {{ kindIs "invalid" .Values.replicas | ternary (ternary 1 3 (empty $clustered)) .Values.replicas }}
  {{- end }}
  {{- if $clustered }}
  # A new node is ready to take an old one's worlds before that one stops.
  strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}
  minReadySeconds: 5
  {{- else if $onVolume }}
  # Only one server may have the store. After an eviction, the file's lock sees to that.
  strategy: {type: Recreate}
  {{- else }}
  # Only one server may have the store, and a Deployment would start an evicted pod's successor while it still saves.
  serviceName: {{ include "gameserver.name" . | quote }}
  # This lets an upgrade replace a pod that never became ready.
  podManagementPolicy: Parallel
  {{- end }}
  selector:
    matchLabels:
      {{- include "gameserver.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "gameserver.selector" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      annotations:
        # The server reads these only at its start.
        checksum/config: {{ list .Values.config .Values.secrets | toJson | sha256sum | quote }}
        {{- with .Values.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: {{ add $delay (include "gameserver.graceSeconds" .) }}
      securityContext:
        {{- toYaml .Values.podSecurityContext | nindent 8 }}
      {{- with .Values.image.pullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ quote . }}
        {{- end }}
      {{- end }}
      {{- range $key, $value := pick .Values "serviceAccountName" "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
      {{- if $value }}
      {{ $key }}: {{ toJson $value }}
      {{- end }}
      {{- end }}
      {{- if $clustered }}
      topologySpreadConstraints:
        {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
        - topologyKey: {{ . }}
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "gameserver.selector" $ | nindent 14 }}
        {{- end }}
      {{- end }}
      containers:
        - name: gameserver
          image: {{ include "gameserver.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args: [serve, --config, /game/gameserver.yaml, --listen, ":7400", --admin-listen, ":7401"]
          ports:
            - {name: players, containerPort: 7400}
            - {name: admin, containerPort: 7401}
            {{- range .Values.ports }}
            - {{ toJson . }}
            {{- end }}
          envFrom:
            - secretRef: {name: {{ include "gameserver.secret" . }}}
          env:
            - {name: POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
            - {name: HOST_IP, valueFrom: {fieldRef: {fieldPath: status.hostIP}}}
            - {name: ADVERTISE, value: "[$(POD_IP)]:7400"}
            {{- range .Values.env }}
            - {{ toJson . }}
            {{- end }}
          # A start may wait two minutes for the store.
          startupProbe:
            httpGet: {path: /healthz, port: players, scheme: {{ $scheme }}}
            periodSeconds: 1
            failureThreshold: 180
          readinessProbe:
            httpGet: {path: /readyz, port: players, scheme: {{ $scheme }}}
            periodSeconds: 2
            timeoutSeconds: 2
          # It does not depend on the store, since a restart in an outage would lose all that is unsaved.
          livenessProbe:
            httpGet: {path: /healthz, port: players, scheme: {{ $scheme }}}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          {{- if $delay }}
          lifecycle:
            preStop: {sleep: {seconds: {{ $delay }}}}
          {{- end }}
          terminationMessagePolicy: FallbackToLogsOnError
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            {{- toYaml .Values.securityContext | nindent 12 }}
          volumeMounts:
            # By subPath, so that the config's relative paths find the image's files.
            - {name: config, mountPath: /game/gameserver.yaml, subPath: gameserver.yaml, readOnly: true}
            - {name: tmp, mountPath: /tmp}
            - {name: recordings, mountPath: /game/recordings}
            {{- if $onVolume }}
            - {name: data, mountPath: /game/data}
            - {name: data, mountPath: /game/voice-recordings, subPath: voice-recordings}
            {{- end }}
            {{- range .Values.volumeMounts }}
            - {{ toJson . }}
            {{- end }}
      volumes:
        - {name: config, configMap: {name: {{ include "gameserver.name" . | quote }}}}
        - {name: tmp, emptyDir: {}}
        - {name: recordings, emptyDir: {sizeLimit: {{ quote .Values.recordingsSize }}}}
        {{- if $onVolume }}
        - {name: data, persistentVolumeClaim: {claimName: {{ .Values.volume.existingClaim | default (include "gameserver.name" .) | quote }}}}
        {{- end }}
        {{- range .Values.volumes }}
        - {{ toJson . }}
        {{- end }}
