{{- if or .Values.scans.enabled .Values.audit.enabled }}
# The check cis-5.4.1 lets any Pod take Watchclock's variables from this Secret, so it must hold nothing of a team's.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: watchclock-job-signatures
  labels:
    {{- include "watchclock.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [CREATE, UPDATE]
        resources: [secrets]
        resourceNames: [watchclock-job-signatures]
  matchConditions:
    - {name: others, expression: "request.userInfo.username != 'system:serviceaccount:{{ .Release.Namespace }}:watchclock-scans'"}
  validations:
    - expression: >-
        !has(object.data) || (oldObject != null && has(oldObject.data)
          && object.data.all(key, key in oldObject.data && object.data[key] == oldObject.data[key]))
      message: only the scan controller may add to the Secret watchclock-job-signatures; leave it out of backups and copies
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: watchclock-job-signatures
  labels:
    {{- include "watchclock.labels" . | nindent 4 }}
    watchclock.dev/requests-only: "true"
spec:
  policyName: watchclock-job-signatures
  validationActions: [Deny]
{{- end }}
