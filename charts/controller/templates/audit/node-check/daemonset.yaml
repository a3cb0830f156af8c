{{- $check := .Values.audit.nodeCheck }}
{{- if and .Values.audit.enabled $check.enabled }}
{{- $settings := pick $check "hostPaths" "reportSeconds" | toJson }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: watchclock-node-check
  namespace: {{ quote $check.namespace }}
  labels:
    {{- include "watchclock.labels" . | nindent 4 }}
    app.kubernetes.io/component: node-check
    watchclock.dev/workload: node-check
data:
  settings.json: {{ quote $settings }}
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: watchclock-node-check
  namespace: {{ quote $check.namespace }}
  labels:
    {{- include "watchclock.labels" . | nindent 4 }}
    app.kubernetes.io/component: node-check
    watchclock.dev/workload: node-check
spec:
  selector:
    matchLabels:
      watchclock.dev/workload: node-check
  updateStrategy:
    rollingUpdate:
      maxUnavailable: 34%
  template:
    metadata:
      {{- include "watchclock.controller.podMetadata" (dict "root" . "component" "node-check" "values" $check "settings" $settings) | nindent 6 }}
    spec:
      serviceAccountName: watchclock-node-check
      enableServiceLinks: false
      hostPID: true  # to read the kubelet's command line
      nodeSelector:
        kubernetes.io/os: linux
      tolerations:
        - operator: Exists
      {{- with include "watchclock.pullSecrets" . }}
      imagePullSecrets: {{ . }}
      {{- end }}
      {{- with $check.priorityClassName | default .Values.global.priorityClassName }}
      priorityClassName: {{ quote . }}
      {{- end }}
      terminationGracePeriodSeconds: 10
      containers:
        - name: node-check
          {{- include "watchclock.image" (dict "root" . "images" (list .Values.global.watchclockImage)) | nindent 10 }}
          args: [/etc/watchclock/settings.json]
          env:
            - {name: WATCHCLOCK_PROGRAM, value: node-check}
            - {name: WATCHCLOCK_LOG_LEVEL, value: {{ $check.logLevel }}}
            - {name: WATCHCLOCK_CLUSTER_NAME, value: {{ .Values.global.clusterName | default "" | quote }}}
          securityContext:
            runAsUser: 0  # The files are root's. With no capability, it cannot read those of other users.
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
            seLinuxOptions:
              type: spc_t
            seccompProfile:
              type: RuntimeDefault
          terminationMessagePolicy: FallbackToLogsOnError
          {{- with $check.resources }}
          resources: {{ toJson . }}
          {{- end }}
          volumeMounts:
            - {name: settings, mountPath: /etc/watchclock, readOnly: true}
            # Kubernetes allows recursiveReadOnly only without propagation. Where other pods' volumes may be below a
            # path, propagation is needed, or this pod would keep them busy after the host has unmounted them.
            {{- range $index, $path := $check.hostPaths }}
            - name: host-{{ $index }}
              mountPath: {{ print "/host" $path | quote }}
              readOnly: true
              {{- if regexMatch "^/(etc|usr|lib|lib64|boot)(/|$)" $path }}
              recursiveReadOnly: IfPossible
              {{- else }}
              mountPropagation: HostToContainer
              {{- end }}
            {{- end }}
      volumes:
        - {name: settings, configMap: {name: watchclock-node-check}}
        {{- range $index, $path := $check.hostPaths }}
        - {name: host-{{ $index }}, hostPath: {path: {{ quote $path }}, type: Directory}}
        {{- end }}
{{- end }}
