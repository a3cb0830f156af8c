{{/* Renders the pod that `watchclock attest policy` runs on a node. Takes the root context. */}}
{{- define "watchclock.keylime.surveyPod" -}}
apiVersion: v1
kind: Pod
metadata:
  generateName: keylime-survey-
  namespace: {{ quote .Values.namespace.name }}
  labels:
    {{- include "watchclock.labels" . | nindent 4 }}
    watchclock.dev/workload: keylime-survey
spec:
  restartPolicy: Never
  serviceAccountName: keylime-agent
  automountServiceAccountToken: false
  enableServiceLinks: false
  hostNetwork: true  # it uses no network, so the node's plugin need not work
  terminationGracePeriodSeconds: 0
  tolerations:
    - operator: Exists
  {{- with include "watchclock.pullSecrets" . }}
  imagePullSecrets: {{ . }}
  {{- end }}
  containers:
    - name: survey
      {{- include "watchclock.image" (dict "root" . "images" (list .Values.global.watchclockImage)) | nindent 6 }}
      args: [/host]
      env:
        - {name: WATCHCLOCK_PROGRAM, value: node-survey}
      terminationMessagePolicy: FallbackToLogsOnError
      resources: {requests: {cpu: 10m, memory: 32Mi}, limits: {memory: 512Mi}}
      securityContext:
        privileged: true  # SELinux lets no other container read the host's programs
        runAsUser: 0
        readOnlyRootFilesystem: true
      volumeMounts:
        - {name: host, mountPath: /host, readOnly: true, recursiveReadOnly: IfPossible}
  volumes:
    - {name: host, hostPath: {path: /, type: Directory}}
{{- end }}

{{- if .Values.agent.enabled }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: keylime-survey
  namespace: {{ quote .Values.namespace.name }}
  labels:
    {{- include "watchclock.labels" . | nindent 4 }}
data:
  pod.json: {{ include "watchclock.keylime.surveyPod" . | fromYaml | toJson | quote }}
{{- end }}
