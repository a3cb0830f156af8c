{{- if include "watchclock.timesync.enabled" . }}
{{- $agent := .Values.ntp.agent }}
{{- $settings := pick $agent "reportSeconds" "probePort" | toJson }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: watchclock-time-agent
  namespace: {{ quote $agent.namespace }}
  labels:
    {{- include "watchclock.labels" . | nindent 4 }}
    app.kubernetes.io/component: time-agent
    watchclock.dev/workload: time-agent
data:
  settings.json: {{ quote $settings }}
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: watchclock-time-agent
  namespace: {{ quote $agent.namespace }}
  labels:
    {{- include "watchclock.labels" . | nindent 4 }}
    app.kubernetes.io/component: time-agent
    watchclock.dev/workload: time-agent
spec:
  selector:
    matchLabels:
      watchclock.dev/workload: time-agent
  updateStrategy:
    rollingUpdate:
      maxUnavailable: 34%
  template:
    metadata:
      {{- include "watchclock.controller.podMetadata" (dict "root" . "component" "time-agent" "values" $agent "settings" $settings) | nindent 6 }}
    spec:
      serviceAccountName: watchclock-time-agent
      enableServiceLinks: false
      hostNetwork: true  # so that names resolve and servers answer as they do for the time daemon
      dnsPolicy: Default
      hostPID: true  # to see which file chronyd runs from, and whether another time daemon runs
      nodeSelector:
        kubernetes.io/os: linux
      tolerations:
        - operator: Exists
      {{- with include "watchclock.pullSecrets" . }}
      imagePullSecrets: {{ . }}
      {{- end }}
      {{- with $agent.priorityClassName | default .Values.global.priorityClassName }}
      priorityClassName: {{ quote . }}
      {{- end }}
      terminationGracePeriodSeconds: 10
      containers:
        - name: time-agent
          {{- include "watchclock.image" (dict "root" . "images" (list .Values.global.watchclockImage)) | nindent 10 }}
          args: [/etc/watchclock/settings.json]
          env:
            - {name: WATCHCLOCK_PROGRAM, value: time-agent}
            - {name: WATCHCLOCK_LOG_LEVEL, value: {{ $agent.logLevel }}}
            - {name: WATCHCLOCK_CLUSTER_NAME, value: {{ .Values.global.clusterName | default "" | quote }}}
            - {name: WATCHCLOCK_NODE, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
          securityContext:
            runAsUser: 0
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
              add: [DAC_OVERRIDE]  # the socket's folder belongs to chronyd's user
            {{- if $agent.appArmorUnconfined }}
            appArmorProfile:
              type: Unconfined  # on Ubuntu the runtime's profile forbids D-Bus
            {{- end }}
            seLinuxOptions:
              type: spc_t
            seccompProfile:
              type: RuntimeDefault
          startupProbe:
            httpGet: {host: 127.0.0.1, port: {{ $agent.probePort }}, path: /livez}
            periodSeconds: 1
            failureThreshold: 120
          livenessProbe:
            httpGet: {host: 127.0.0.1, port: {{ $agent.probePort }}, path: /livez}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {host: 127.0.0.1, port: {{ $agent.probePort }}, path: /readyz}
            periodSeconds: 3
            timeoutSeconds: 3
          terminationMessagePolicy: FallbackToLogsOnError
          {{- with $agent.resources }}
          resources: {{ toJson . }}
          {{- end }}
          volumeMounts:
            - {name: settings, mountPath: /etc/watchclock, readOnly: true}
            # All of /run, since systemd makes /run/chrony anew when chronyd restarts. The system bus is there too.
            - {name: run, mountPath: /host/run, mountPropagation: HostToContainer}
            - {name: etc, mountPath: /host/etc}
            # Amazon Linux links its sources there.
            - {name: shared, mountPath: /host/usr/share, readOnly: true, recursiveReadOnly: IfPossible}
            - {name: journal, mountPath: /host/var/lib/watchclock}
      volumes:
        - {name: settings, configMap: {name: watchclock-time-agent}}
        - {name: run, hostPath: {path: /run}}
        - {name: etc, hostPath: {path: /etc}}
        - {name: shared, hostPath: {path: /usr/share}}
        - {name: journal, hostPath: {path: /var/lib/watchclock, type: DirectoryOrCreate}}
{{- end }}
