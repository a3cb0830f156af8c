{{/* Renders the agent's environment variables as a YAML map. Takes the root context. */}}
{{- define "watchclock.keylime.agentEnv" -}}
KEYLIME_AGENT_UUID: hash_ek
KEYLIME_AGENT_REGISTRAR_IP: {{ .Values.external.registrarHost | default (printf "keylime-registrar.%s.svc" .Values.namespace.name) | quote }}
KEYLIME_AGENT_REGISTRAR_PORT: {{ .Values.external.registrarHost | empty | ternary 8890 .Values.external.registrarPort | quote }}
KEYLIME_AGENT_RUN_AS: ""
KEYLIME_AGENT_AGENT_DATA_PATH: /var/lib/keylime-node/agent_data.json
{{- if include "watchclock.keylime.pushes" . }}
RUST_LOG: keylime_push_model_agent=warn,keylime=warn
# Nothing dials this address. It tells the controller in which node's pod to look for the proof.
HOST_NODE: {fieldRef: {fieldPath: spec.nodeName}}
KEYLIME_AGENT_CONTACT_IP: $(HOST_NODE).node.invalid
KEYLIME_AGENT_VERIFIER_URL: {{ .Values.external.verifierUrl | default (printf "https://keylime-verifier-0.keylime-verifier.%s.svc:8881" .Values.namespace.name) | quote }}
KEYLIME_AGENT_VERIFIER_TLS_CA_CERT: /etc/keylime-ca/ca.crt
KEYLIME_AGENT_ATTESTATION_INTERVAL_SECONDS: {{ include "watchclock.keylime.retrySeconds" . | quote }}
# By default, the pauses after a lost connection grow from ten seconds to minutes.
KEYLIME_AGENT_EXPONENTIAL_BACKOFF_INITIAL_DELAY: "1000"
KEYLIME_AGENT_EXPONENTIAL_BACKOFF_MAX_DELAY: "4000"
{{- else }}
RUST_LOG: keylime_agent=warn,keylime=warn
KEYLIME_AGENT_IP: &address {fieldRef: {fieldPath: status.podIP}}
KEYLIME_AGENT_CONTACT_IP: *address
KEYLIME_AGENT_PORT: &port {{ quote .Values.agent.port }}
KEYLIME_AGENT_CONTACT_PORT: *port
KEYLIME_AGENT_ENABLE_AGENT_MTLS: "true"
KEYLIME_AGENT_TRUSTED_CLIENT_CA: /etc/keylime-ca/ca.crt
# Any client of the CA may send a payload, and the agent is root on the node. An empty value replaces Keylime's default.
KEYLIME_AGENT_PAYLOAD_SCRIPT: ""
KEYLIME_AGENT_EXTRACT_PAYLOAD_ZIP: "false"
KEYLIME_AGENT_ALLOW_PAYLOAD_REVOCATION_ACTIONS: "false"
KEYLIME_AGENT_DEC_PAYLOAD_FILE: ""  # with no file name, it drops a payload before it writes anything
KEYLIME_AGENT_PAYLOAD_KEY: /var/lib/keylime-node/payload-private.pem
KEYLIME_AGENT_SERVER_KEY: /var/lib/keylime-node/server-private.pem
# The agent's certificate lasts a year, and it never renews one that it finds. So each pod makes its own.
KEYLIME_AGENT_SERVER_CERT: /var/lib/keylime/server-cert.crt
{{- end }}
{{- end }}

{{- if .Values.agent.enabled }}
{{- $agent := .Values.agent }}
{{- $pushes := include "watchclock.keylime.pushes" . }}
{{- $env := include "watchclock.keylime.agentEnv" . | fromYaml }}
{{- /* The push agent gives each request 5 seconds by default, which a long IMA log can exceed. */}}
{{- $command := and $pushes (list "keylime_push_model_agent" "--timeout=30000") }}
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: keylime-agent
  namespace: {{ quote .Values.namespace.name }}
  labels:
    {{- include "watchclock.labels" . | nindent 4 }}
    app.kubernetes.io/component: keylime-agent
    watchclock.dev/workload: keylime-agent
spec:
  selector:
    matchLabels:
      watchclock.dev/workload: keylime-agent
  updateStrategy:
    rollingUpdate:
      maxUnavailable: 10%
  template:
    metadata:
      labels:
        {{- include "watchclock.labels" . | nindent 8 }}
        app.kubernetes.io/component: keylime-agent
        watchclock.dev/workload: keylime-agent
      annotations:
        {{- include "watchclock.podAnnotations" (dict "settings" (print .Values.external.caCertificate .Values.tls) "values" $agent) | nindent 8 }}
    spec:
      serviceAccountName: keylime-agent
      automountServiceAccountToken: false
      enableServiceLinks: false
      hostNetwork: true  # the address outlasts the pod, and a Keylime outside the cluster needs no pod network
      dnsPolicy: ClusterFirstWithHostNet
      terminationGracePeriodSeconds: 10
      tolerations:
        - operator: Exists
      {{- with $agent.nodeSelector }}
      nodeSelector:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- with include "watchclock.pullSecrets" . }}
      imagePullSecrets: {{ . }}
      {{- end }}
      {{- with $agent.priorityClassName | default .Values.global.priorityClassName }}
      priorityClassName: {{ quote . }}
      {{- end }}
      {{- if $pushes }}
      initContainers:
        - name: node-proof  # the controller reads the proof from this container's status
          {{- include "watchclock.image" (dict "root" . "images" (list .Values.global.watchclockImage)) | nindent 10 }}
          args: [$(NODE_NAME), $(POD_UID), /dev/termination-log]
          env:
            - {name: WATCHCLOCK_PROGRAM, value: node-proof}
            - {name: NODE_NAME, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
            - {name: POD_UID, valueFrom: {fieldRef: {fieldPath: metadata.uid}}}
            - {name: KEYLIME_AGENT_AGENT_DATA_PATH, value: {{ $env.KEYLIME_AGENT_AGENT_DATA_PATH }}}
            {{- range $agent.env }}
            {{- if eq .name "TCTI" }}
            - {{ toJson . }}
            {{- end }}
            {{- end }}
          terminationMessagePolicy: FallbackToLogsOnError
          resources: {requests: {cpu: 10m, memory: 32Mi}, limits: {memory: 256Mi}}
          securityContext:
            privileged: true  # for /dev/tpmrm0
            runAsUser: 0
            readOnlyRootFilesystem: true
          volumeMounts:
            - {name: keys, mountPath: /var/lib/keylime-node}
      {{- end }}
      containers:
        - name: agent
          {{- include "watchclock.keylime.container" (dict "root" . "component" "agent" "env" $env "command" $command) | nindent 10 }}
          {{- if not $pushes }}
          ports:
            - {name: quotes, containerPort: {{ $agent.port }}}
          readinessProbe:  # it listens once it has registered
            tcpSocket: {port: quotes}
            periodSeconds: 3
          {{- end }}
          securityContext:
            privileged: true  # for /dev/tpmrm0
            runAsUser: 0
            readOnlyRootFilesystem: true
          volumeMounts:
            - {name: authority, mountPath: /etc/keylime-ca, readOnly: true}
            - {name: keys, mountPath: /var/lib/keylime-node}
            - {name: work, mountPath: /var/lib/keylime}
            - {name: secure, mountPath: /var/lib/keylime/secure}
            - {name: tmp, mountPath: /tmp}
            - {name: measurements, mountPath: /sys/kernel/security, readOnly: true, recursiveReadOnly: IfPossible}
      volumes:
        - name: authority  # the CA certificate; naming the key holds the pod back until it is there
          configMap: {name: keylime-ca, items: [{key: ca.crt, path: ca.crt}]}
        - {name: keys, hostPath: {path: {{ quote $agent.dataPath }}, type: DirectoryOrCreate}}
        - {name: work, emptyDir: {}}
        - {name: secure, emptyDir: {medium: Memory, sizeLimit: 1Mi}}
        - {name: tmp, emptyDir: {}}
        - {name: measurements, hostPath: {path: /sys/kernel/security, type: Directory}}
{{- end }}
