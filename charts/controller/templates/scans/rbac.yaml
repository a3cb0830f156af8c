{{- if .Values.scans.enabled }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: watchclock-scans
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "watchclock.labels" . | nindent 4 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: watchclock-scans
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "watchclock.labels" . | nindent 4 }}
rules:
  - {apiGroups: [""], resources: [secrets], resourceNames: [watchclock-signing-key], verbs: [list, watch, patch]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create, list, watch]}  # it reads the node labels' heartbeats
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [watchclock-scans], verbs: [get, update]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: watchclock-scans
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "watchclock.labels" . | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: watchclock-scans
subjects:
  - kind: ServiceAccount
    name: watchclock-scans
    namespace: {{ .Release.Namespace | quote }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: watchclock-scans
  labels:
    {{- include "watchclock.labels" . | nindent 4 }}
rules:
  - apiGroups: [execution.securecodebox.io]
    resources: [scans]
    verbs: [get, list, watch, create, patch, delete]  # for schedules, secureCodeBox's finalizers and TTLs
  - apiGroups: [execution.securecodebox.io]
    resources: [scheduledscans]
    verbs: [list, watch]
  - apiGroups: [execution.securecodebox.io]
    resources: [scans/status, scheduledscans/status]
    verbs: [get, patch]
  - apiGroups: [execution.securecodebox.io]
    resources: [scans/finalizers, scheduledscans/finalizers]
    verbs: [update]  # some clusters ask for this before a Job may name its Scan as a blocking owner
  - apiGroups: [execution.securecodebox.io]
    resources: [scantypes, clusterscantypes]
    verbs: [get, list, watch]
  - apiGroups: [execution.securecodebox.io]
    resources: [parsedefinitions]
    verbs: [get, create, patch]  # secureCodeBox's parsers read a namespaced one even for a clusterWide Scan
  - apiGroups: [execution.securecodebox.io]
    resources: [clusterparsedefinitions]
    verbs: [get]
  - apiGroups: [cascading.securecodebox.io]
    resources: [cascadingrules]
    verbs: [get, list]  # to grant it to a cluster-wide cascade hook
  - apiGroups: [execution.securecodebox.io]
    resources: [scancompletionhooks, clusterscancompletionhooks]
    verbs: [get, list]
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, watch, delete]  # delete ends a pod outside the boundary, or one that a sidecar keeps alive
  - apiGroups: [""]
    resources: [nodes]
    verbs: [get]
  - apiGroups: [""]
    resources: [events]
    verbs: [list, create]
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [watchclock-job-signatures]
    verbs: [create, patch]
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get]  # a change to a scanner's ignore file or rules must not count as a fix
  {{- if (.Values.global.caBundle).configMap }}
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [watchclock-job-ca-bundle]  # the copy that a discovered image's scanner mounts
    verbs: [create, patch]
  {{- end }}
  - apiGroups: [""]
    resources: [serviceaccounts]
    resourceNames: &jobServiceAccounts [lurker, parser, scan-completion-hook, cluster-cascading-scans]
    verbs: [create, patch]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [roles, rolebindings]
    resourceNames: *jobServiceAccounts
    verbs: [create, patch]
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames:
      - scans.execution.securecodebox.io
      - scantypes.execution.securecodebox.io
      - parsedefinitions.execution.securecodebox.io
      - scancompletionhooks.execution.securecodebox.io
      - scheduledscans.execution.securecodebox.io
      - clusterscantypes.execution.securecodebox.io
      - clusterparsedefinitions.execution.securecodebox.io
      - clusterscancompletionhooks.execution.securecodebox.io
      - cascadingrules.cascading.securecodebox.io
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: watchclock-scans
  labels:
    {{- include "watchclock.labels" . | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: watchclock-scans
subjects:
  - kind: ServiceAccount
    name: watchclock-scans
    namespace: {{ .Release.Namespace | quote }}
{{- end }}
