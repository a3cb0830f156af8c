{{/* Renders the scan controller's settings as YAML. Takes the root context. */}}
{{- define "watchclock.scans.settings" -}}
{{- $global := .Values.global }}
{{- $scans := .Values.scans -}}
namespace: {{ .Release.Namespace | quote }}
clusterName: {{ $global.clusterName | default "" | quote }}
storeUrl: https://watchclock-store.{{ .Release.Namespace }}.svc:8443
plainHttp: {{ .Values.store.plainHttp }}
keySecret: watchclock-signing-key
placement:
  {{- with $global.affinity }}
  affinity:
    {{- toYaml . | nindent 4 }}
  {{- end }}
  {{- with $global.tolerations }}
  tolerations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
  {{- with $global.nodeSelector }}
  nodeSelector:
    {{- toYaml . | nindent 4 }}
  {{- end }}
  {{- if not (or $global.affinity $global.tolerations $global.nodeSelector) }} {}{{ end }}
boundary: {{ $global.boundary | default list | toJson }}
requireNodes: {{ $scans.requireNodes | default list | toJson }}
imagePullSecrets: {{ include "watchclock.pullSecrets" . | default "[]" }}
priorityClassName: {{ $global.priorityClassName | default "" | quote }}
uploader:
  {{- include "watchclock.image" (dict "root" . "images" (list $global.watchclockImage)) | nindent 2 }}
  resources: {{ ($scans.uploader).resources | default dict | toJson }}
allowHostPath: {{ $scans.allowHostPath }}
allowPrivileged: {{ $scans.allowPrivileged }}
allowOutboundHooks: {{ $scans.allowOutboundHooks }}
maxRunning: {{ $scans.maxRunning | int }}
maxRunningPerNamespace: {{ $scans.maxRunningPerNamespace | int }}
cascadeInParser: {{ $scans.cascadeInParser }}
keepJobsSeconds: {{ mul $scans.keepJobsMinutes 60 }}
# What no scan Job in this namespace may use, even while the component that owns it is off.
reserved:
  {{- $secrets := list
    "watchclock-signing-key"
    "watchclock-record-key"
    .Values.store.record.keySecret
    .Values.store.record.checkpoints.webhook.tokenSecret.name
    "watchclock-store-tls"
    "watchclock-metrics-token"
    .Values.store.s3.credentialsSecret
    ((.Values.audit.cloudEvents.http).tokenSecret).name
    (.Values.audit.cloudEvents.nats.tokenSecret).name
    "watchclock-admission-tls"
    .Values.policy.externalData.clientSecret
    "watchclock-keylime-client"
  }}
  {{- $attestationSecrets := get (include "watchclock.attestation.secrets" . | fromJson) .Release.Namespace | default list }}
  secrets: {{ concat $secrets (list .Values.attestation.keylime.clientSecret) $attestationSecrets | compact | uniq | toJson }}
  secretPrefixes: [sh.helm.release.v1.{{ .Release.Name }}.]
  claims: {{ list "watchclock-store" .Values.store.persistence.existingClaim | compact | uniq | toJson }}
  serviceAccounts:
    {{- range include "watchclock.componentNames" (dict "root" .) | splitList " " }}
    - watchclock-{{ . }}
    {{- end }}
    - watchclock-auditor
    - watchclock-attestation-cleanup
{{- end }}

{{- if .Values.scans.enabled }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: watchclock-scans
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "watchclock.labels" . | nindent 4 }}
    watchclock.dev/settings: scans
data:
  settings.json: |
    {{- include "watchclock.scans.settings" . | fromYaml | toPrettyJson | nindent 4 }}
{{- end }}
