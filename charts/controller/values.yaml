# Watchclock's components, each in its own pods. A cluster has one release of this chart.
# Generated from schemas/values/controller.yaml by `make generate`.

# Lets a parent chart switch this one off.
enabled: true

# Shared by all charts of a release.
global:
  # The pod's affinity. The most specific level that sets one replaces the others.
  affinity: {}
  # The pod's tolerations. The most specific level that sets any replaces the others.
  tolerations: []
  # The pod's node selector. Levels are merged, and the more specific level wins for each key.
  nodeSelector: {}
  # Node requirements for every Job, the scan controller and the store. No Scan or other value can
  # override them. For Jobs, only the boundary of the controller's release counts.
  boundary: []
  # The cluster's name, which appears on every log line.
  clusterName: ''
  # Replaces the registry of every image in these charts. May end in a path.
  imageRegistry: ''
  # Image pull Secrets for every pod, as names or as `{name}`. They must exist in each namespace that
  # runs scans.
  imagePullSecrets: []
  # The image of the controller, the store, the audit, the uploader and the built-in parsers and hooks.
  watchclockImage:
    repository: localhost/watchclock/watchclock
    tag: ''
    digest: ''
    pullPolicy: ''
  # The PriorityClass of every pod that sets none. Parsers and hooks use the value from the controller's
  # release.
  priorityClassName: ''
  # Proxy variables for these charts' containers. The API server and Services' names bypass the proxy.
  proxy:
    # Sets `HTTP_PROXY`.
    httpProxy: ''
    # Sets `HTTPS_PROXY`.
    httpsProxy: ''
    # More entries for `NO_PROXY`, such as pod networks.
    noProxy: ''
  # A bundle of CA certificates for these charts' containers to trust.
  caBundle:
    # The ConfigMap that holds the bundle, in the release's namespace.
    configMap: ''
    # The key that holds the PEM bundle.
    key: ca.crt
  # NetworkPolicies for the components, the time service and Keylime's servers. An empty list of peers
  # allows any address.
  networkPolicies:
    # Creates the NetworkPolicies.
    enabled: false
    # The API server's addresses, and the addresses from which it calls pods.
    apiServer: []
    # The API server's ports: that of its Service, and those that `kubectl get endpointslice kubernetes -n
    # default` shows.
    apiServerPorts:
      - 443
      - 6443
    # The peers that may scrape metrics.
    prometheus: []
    # The nodes, and any attested machines outside the cluster. They call the time service and Keylime's
    # registrar.
    machines: []
    # The addresses of what values name outside the cluster: the bucket, the targets of the record's
    # checkpoints, time servers, CloudEvents receivers, the proxy and an external Keylime.
    outside: []
  # PolicyExceptions for the Pod Security checks that the time agent, the node check and the Keylime
  # agent cannot meet.
  agentWaivers:
    # Creates the PolicyExceptions. If unset, an agent gets them when it has a namespace of its own, and
    # either the cluster has their CRD or the release includes the audit.
    # enabled:
    # Who is responsible for the exceptions. The Helm release if empty.
    owner: ''
    # When the exceptions expire, as an RFC 3339 timestamp with a zone. If empty, about two years after
    # the chart's release.
    expiresAt: ''
  # Fails an install on a cluster that lacks the CRDs. Switch it off if one GitOps sync applies both the
  # CRDs and this chart.
  checkCRDs: true

# The scan controller. The placement keys here apply to its own pods. Scan Jobs use those in `global`.
scans:
  # The pod's affinity. The most specific level that sets one replaces the others.
  affinity: {}
  # The pod's tolerations. The most specific level that sets any replaces the others.
  tolerations: []
  # The pod's node selector. Levels are merged, and the more specific level wins for each key.
  nodeSelector: {}
  # Replaces `global.priorityClassName`.
  priorityClassName: ''
  # Annotations for the pods.
  podAnnotations: {}
  # The pods' securityContext. It is merged over defaults that meet the restricted Pod Security
  # Standard.
  podSecurityContext: {}
  # The lowest level that is logged.
  logLevel: info
  # Runs the scan controller. It needs the store.
  enabled: true
  # The number of pods. One is the leader, and the others stand by.
  replicas: 2
  # Requests and limits.
  resources:
    requests:
      cpu: 50m
      memory: 96Mi
    limits:
      memory: 512Mi
  # Runs every Job only on nodes with these labels, in addition to the boundary. The component that sets
  # each label must be on.
  requireNodes: []
  # Lets any Scan, and the definitions in any namespace, mount a hostPath or an inline volume such as
  # `nfs`.
  allowHostPath: false
  # Lets any Scan, and the definitions in any namespace, use host namespaces, privileged containers and
  # everything else that the baseline Pod Security Standard forbids.
  allowPrivileged: false
  # Allows hooks that send findings elsewhere, although a boundary is set.
  allowOutboundHooks: false
  # The most Scans that run at once. Further Scans are queued. `0` means no limit.
  maxRunning: 100
  # The most Scans that run at once in one namespace. `0` means no limit.
  maxRunningPerNamespace: 50
  # Lets the parser's Job start the follow-up scans, which saves a pod. The parser then runs under the
  # hook's ServiceAccount, which may create Scans.
  cascadeInParser: true
  # How long the Jobs and pods of a Scan that is `Done` are kept, unless their definition sets a
  # `ttlSecondsAfterFinished`.
  keepJobsMinutes: 60
  # The container beside each scanner that sends its result to the store.
  uploader:
    # Requests and limits.
    resources:
      requests:
        cpu: 20m
        memory: 32Mi
      limits:
        cpu: 500m
        memory: 100Mi

# The admission webhook, which enforces constraints on API requests. It holds no scan data, so the
# boundary does not apply to it.
admission:
  # The pod's affinity. The most specific level that sets one replaces the others.
  affinity: {}
  # The pod's tolerations. The most specific level that sets any replaces the others.
  tolerations: []
  # The pod's node selector. Levels are merged, and the more specific level wins for each key.
  nodeSelector: {}
  # Replaces `global.priorityClassName`.
  priorityClassName: ''
  # Annotations for the pods.
  podAnnotations: {}
  # The pods' securityContext. It is merged over defaults that meet the restricted Pod Security
  # Standard.
  podSecurityContext: {}
  # The lowest level that is logged.
  logLevel: info
  # Runs the webhook.
  enabled: false
  # The number of pods. All of them answer requests.
  replicas: 2
  # Requests and limits.
  resources:
    requests:
      cpu: 100m
      memory: 256Mi
    limits:
      memory: 1Gi
  # What happens to a request when the webhook, or a policy in it, gives no answer. `Ignore` admits the
  # request, and `Fail` rejects it. `Auto` rejects it for `deny` constraints, once a test request has
  # shown that enforcement works.
  failurePolicy: Auto
  # With `Auto`, requests in these namespaces are checked but never fail closed, because the webhook
  # needs their pods in order to run. A name may end with `*`.
  failOpenNamespaces:
    - calico-system
    - cilium
    - karpenter
    - kube-flannel
    - openshift-*
    - tigera-operator
  # The mutating webhook, which exists while there is a mutator.
  mutation:
    # What happens to a request when the mutating webhook gives no answer. `Ignore` passes it on unchanged
    # to the constraints, and `Fail` rejects it.
    failurePolicy: Ignore
    # With `IfNeeded`, mutators are applied again after a later webhook has changed the object.
    reinvocationPolicy: Never
  # Runs the pods in the host network, for an API server that cannot reach pods. Each pod then needs its
  # own node, and the release's namespace must allow privileged pods.
  hostNetwork: false
  # The pods' DNS policy. If empty, it is `ClusterFirstWithHostNet` with `hostNetwork`, and otherwise
  # `ClusterFirst`.
  dnsPolicy: ''
  # The pods' ports. With `hostNetwork` they must be free on the nodes.
  ports:
    # The port of the webhook that evaluates constraints.
    webhook: 8443
    # The port of the webhook that validates templates and constraints.
    check: 8444
    # The port for probes and metrics.
    monitoring: 9090
  # How long the API server waits for the webhook.
  timeoutSeconds: 3
  # Also evaluates DELETE requests with templates that name no `operations`. Most such templates would
  # then block the deletion of objects that violate them.
  enableDeleteOperations: false
  # Turns CEL constraints into ValidatingAdmissionPolicies, which the API server evaluates itself. A
  # template's `generateVAP` overrides this.
  generatePolicies: true
  # Logs each violation that the webhook finds, whatever its enforcement action.
  logDenies: false
  # How long a pod keeps answering requests after it is told to stop.
  drainSeconds: 10
  # Requests that no constraint applies to. Watchclock's own requests, and those in its namespaces, are
  # always exempt.
  exempt:
    # Exempts `kube-system`, the API server, node Leases, and nodes as they join.
    system: true
    # More exempt namespaces, by their exact names.
    namespaces: []
    # More exempt users.
    users: []
    # Exempts an update that only drops finalizers from an object that is being deleted.
    finalizerRemoval: true
  # The PodDisruptionBudget.
  disruptionBudget:
    # Creates the PodDisruptionBudget.
    enabled: true
    # How many pods may be evicted at a time.
    maxUnavailable: 1
  # The webhook's TLS certificate. Watchclock creates it unless a cert-manager issuer is named.
  certificate:
    # The certificate's lifetime. It is renewed when a third is left.
    days: 90
    # A cert-manager issuer.
    issuerRef:
      # The issuer's name.
      name: ''
      # `Issuer`, `ClusterIssuer`, or the kind of an external issuer.
      kind: Issuer
      # The issuer's API group.
      group: cert-manager.io
  # RBAC rules for the objects that may be synced into Rego's `data.inventory`.
  readRules:
    - apiGroups:
        - ''
      resources:
        - namespaces
        - nodes
        - persistentvolumeclaims
        - pods
        - serviceaccounts
        - services
      verbs:
        - list
        - watch
    - apiGroups:
        - apps
        - autoscaling
        - batch
        - networking.k8s.io
        - policy
        - storage.k8s.io
      resources:
        - '*'
      verbs:
        - list
        - watch

# The attestation controller, which enrols machines with Keylime and labels the nodes that pass. It
# holds no scan data, so the boundary does not apply to it.
attestation:
  # The pod's affinity. The most specific level that sets one replaces the others.
  affinity: {}
  # The pod's tolerations. The most specific level that sets any replaces the others.
  tolerations: []
  # The pod's node selector. Levels are merged, and the more specific level wins for each key.
  nodeSelector: {}
  # Replaces `global.priorityClassName`.
  priorityClassName: ''
  # Annotations for the pods.
  podAnnotations: {}
  # The pods' securityContext. It is merged over defaults that meet the restricted Pod Security
  # Standard.
  podSecurityContext: {}
  # The lowest level that is logged.
  logLevel: info
  # Runs the attestation controller. It needs a Keylime.
  enabled: false
  # The number of pods. One is the leader, and the others stand by.
  replicas: 1
  # Requests and limits.
  resources:
    requests:
      cpu: 50m
      memory: 96Mi
    limits:
      memory: 512Mi
  # How long a successful attestation stays valid.
  maxAgeSeconds: 60
  # The time between two polls of a verifier.
  pollSeconds: 2
  # How long a verifier may fail to answer before its agents move to another.
  failoverSeconds: 15
  # AttestationPolicies by name. A machine that no policy selects is not trusted.
  policies: {}
  # The CA certificates of the TPM manufacturers that you accept, with their intermediates. While it is
  # empty, every machine is refused.
  ekTrustStore:
    # The certificates as PEM text, for example from `--set-file`.
    certificates: ''
    # A Secret in the release's namespace with more certificates, in PEM or DER, under any keys.
    secretName: ''
    # The Secrets, as `name` or `namespace/name`, that an Agent may name as its own trust store.
    agentSecrets: []
  # The taint `watchclock.dev/attestation-failed`, for nodes whose failed attestation has not been
  # reset.
  taint:
    # Taints those nodes.
    enabled: false
    # The taint's effect.
    effect: NoSchedule
    # The most nodes that have the taint at once.
    maxNodes: 1
  # Where Keylime runs. The defaults fit the keylime chart.
  keylime:
    # The namespace of the keylime chart's pods.
    namespace: watchclock-keylime
    # The mode that the verifiers must be in. If empty, that of the keylime chart, or `pull` for an
    # external Keylime.
    mode: ''
    # The `host:port` of an external registrar's TLS port.
    registrar: ''
    # The `host:port` of each external verifier. Each verifier needs its own database.
    verifiers: []
    # The Secret with the controller's client certificate, in the release's namespace. It has `ca.crt`,
    # `tls.crt` and `tls.key`.
    clientSecret: watchclock-keylime-client
    # The name in the Keylime servers' certificates, if it differs from their host name.
    serverName: ''
    # Confirms that the external verifiers' `measured_boot_policy_name` is not `accept-all`, which ignores
    # a reference state.
    evaluatesMeasuredBoot: false

# Where policies come from.
policy:
  # Maintains the constraint CRDs and `status.byPod` of Gatekeeper's kinds. Switch it off while
  # Gatekeeper runs, as Gatekeeper does both.
  manage: true
  # What happens to a Deployment, or another built-in workload, whose Pods would violate a constraint.
  # With `warn`, a `deny` constraint only warns of the workload. With `deny`, it refuses the workload.
  # With `ignore`, only ExpansionTemplates expand workloads. The Pods themselves are checked in any
  # case.
  workloads: warn
  # The namespace of the Config named `config`. If there is no such Config, the release's namespace is
  # tried.
  configNamespace: gatekeeper-system
  # How the audit and admission call Providers.
  externalData:
    # Allows calls to Providers, although a boundary is set.
    allowOutsideBoundary: false
    # How long a Provider's value is used again. `0` switches the cache off.
    cacheSeconds: 180
    # The Secret with the client certificate, as `tls.crt` and `tls.key`. While it does not exist, no
    # certificate is presented.
    clientSecret: watchclock-provider-client
    # The Providers' pods or addresses. With `global.networkPolicies.enabled`, the audit and admission may
    # connect to these.
    peers: []
  # The built-in checks of the Pod Security Standards.
  podSecurity:
    # Audits pods against the baseline level.
    baseline: true
    # Audits pods against the restricted level.
    restricted: false
    # Namespaces that these checks leave out. A name may start or end with `*`.
    excludedNamespaces:
      - kube-system

# The audit, which checks existing objects against policies at set times. It holds no scan data, so
# the boundary does not apply to it.
audit:
  # The pod's affinity. The most specific level that sets one replaces the others.
  affinity: {}
  # The pod's tolerations. The most specific level that sets any replaces the others.
  tolerations: []
  # The pod's node selector. Levels are merged, and the more specific level wins for each key.
  nodeSelector: {}
  # Replaces `global.priorityClassName`.
  priorityClassName: ''
  # Annotations for the pods.
  podAnnotations: {}
  # The pods' securityContext. It is merged over defaults that meet the restricted Pod Security
  # Standard.
  podSecurityContext: {}
  # The lowest level that is logged.
  logLevel: info
  # Runs the audit.
  enabled: true
  # Runs the audit as a Deployment, or as a CronJob. A CronJob supports no manual triggers, blackouts or
  # metrics.
  mode: Deployment
  # The number of pods. One is the leader, and the others stand by.
  replicas: 1
  # Requests and limits.
  resources:
    requests:
      cpu: 50m
      memory: 128Mi
    limits:
      memory: 1Gi
  # A time of day such as `09:00`, or an RFC 3339 timestamp. If empty, intervals count from the install.
  startTime: ''
  # The IANA time zone of `startTime`, `cron` and `blackouts`.
  timeZone: UTC
  # The time between audits, `1h` if empty. Give whole days, hours, minutes and seconds in that order,
  # such as `90m`, `1h30m` or `7d`, or a number of seconds. Write `1.5h` as `90m`, and `1w` as `7d`. If
  # `startTime` is a time of day, the interval must divide 24 hours.
  interval: ''
  # A cron schedule with five fields, in place of `startTime` and `interval`.
  cron: ''
  # Also audits once after each new version or schedule. If unset, it is true when neither `startTime`
  # nor `cron` is set.
  # runOnStart:
  # How late a missed or killed run may still start, written like `interval`. With `0`, such a run is
  # skipped.
  startingDeadline: 1h
  # Windows in which no run starts, such as `{start: '22:00', end: '06:00', days: [Fri]}`. A run that is
  # due in a window moves to its end.
  blackouts: []
  # Names of policies that the audit leaves out. `*` stands for any text.
  skipPolicies: []
  # The checks that run with each audit. Their results are not violations.
  checks:
    # Runs the CIS Kubernetes benchmark.
    cis: true
    # Exempts Kubernetes' and Watchclock's own objects from the benchmark.
    exempt: true
    # Your own checks, by name.
    custom: {}
  # The DaemonSet that reads the kubelet's settings and the host's files for the checks. It runs on
  # every Linux node, and tolerates all taints.
  nodeCheck:
    # Runs the node check.
    enabled: false
    # Its namespace, which must allow privileged pods.
    namespace: watchclock-node-check
    # Creates that namespace. Switch it off to create the namespace yourself, for example with an image
    # pull Secret in it.
    createNamespace: true
    # The host's folders that it mounts read-only. Each must exist on every node. A file elsewhere is not
    # checked.
    hostPaths:
      - /etc
      - /usr/lib
      - /var/lib
    # How often a node reports while nothing changes. A report is stale after twice this time plus a
    # minute.
    reportSeconds: 600
    # Requests and limits.
    resources:
      requests:
        cpu: 5m
        memory: 64Mi
      limits:
        memory: 192Mi
    # Replaces `global.priorityClassName`.
    priorityClassName: ''
    # Annotations for the pods.
    podAnnotations: {}
    # The lowest level that is logged.
    logLevel: info
  # Lets policies read the values of Secrets. Whoever may write a policy can then print them into
  # reports and logs.
  showSecretValues: false
  # The most violations that a constraint's status lists.
  violationsLimit: 20
  # Writes PolicyReports and ClusterPolicyReports.
  policyReports: true
  # A Kubernetes Event for each violation.
  events:
    # Creates the Events.
    enabled: false
    # The most Events in a second.
    perSecond: 10
    # The most Events in a run.
    perRun: 200
  # Sends results as CloudEvents to each receiver that has a URL.
  cloudEvents:
    # An HTTP endpoint.
    http:
      # The URL that events are posted to.
      url: ''
      # The Secret with the endpoint's bearer token.
      tokenSecret:
        # A Secret in the release's namespace. No token is sent if empty.
        name: ''
        # The key that holds the token.
        key: token
    # A NATS server.
    nats:
      # The server's URL, which starts with `nats://` or `tls://`.
      url: ''
      # The subject of the events.
      subject: watchclock.audit
      # The Secret with the server's token.
      tokenSecret:
        # A Secret in the release's namespace. No token is sent if empty.
        name: ''
        # The key that holds the token.
        key: token
  # RBAC rules for what the audit may read. A run is Partial if it may not read a kind that a policy
  # matches.
  readRules:
    - apiGroups:
        - '*'
      resources:
        - '*'
      verbs:
        - list

# Discovery, which scans the images that run and the Services that opt in, and reports coverage.
# `resourceInclusion`, `cluster` and the two blocks that end in `AutoDiscovery` take the values of
# secureCodeBox's `config`.
discovery:
  # The pod's affinity. The most specific level that sets one replaces the others.
  affinity: {}
  # The pod's tolerations. The most specific level that sets any replaces the others.
  tolerations: []
  # The pod's node selector. Levels are merged, and the more specific level wins for each key.
  nodeSelector: {}
  # Replaces `global.priorityClassName`.
  priorityClassName: ''
  # Annotations for the pods.
  podAnnotations: {}
  # The pods' securityContext. It is merged over defaults that meet the restricted Pod Security
  # Standard.
  podSecurityContext: {}
  # The lowest level that is logged.
  logLevel: info
  # Runs discovery, unless `scans.enabled` is false.
  enabled: true
  # The number of pods. One is the leader, and the others stand by.
  replicas: 1
  # Requests and limits.
  resources:
    requests:
      cpu: 20m
      memory: 96Mi
    limits:
      memory: 512Mi
  # The most unfinished Scans that discovery has at once.
  maxRunning: 10
  # How long a target's Scans stay after it has gone. If it returns meanwhile, it needs no new Scan.
  gracePeriod: 1h
  # The IANA time zone of `blackouts`.
  timeZone: UTC
  # Windows in which discovery creates no Scan, such as `{start: '08:00', end: '18:00', days: [Mon]}`.
  blackouts: []
  # The scans of images. They start once `scanners.trivy.database` names a database.
  images:
    # Scans every image that runs.
    enabled: true
    # The time between rescans from an image's SBOM.
    interval: 24h
    # Namespaces whose images are not scanned. `*` stands for any text.
    excludeNamespaces: []
    # Repositories that are not scanned, in full, such as `docker.io/library/*`.
    excludeRepositories: []
    # Pull Secrets in the release's namespace, for registries to which the nodes have credentials of their
    # own. Every namespace that runs such an image gets its result.
    pullSecrets: []
  # The cluster, as templates see it.
  cluster:
    # The value of `.Cluster.Name`. `global.clusterName` if empty.
    name: ''
  # Which Services are scanned.
  resourceInclusion:
    # Whether the annotation `auto-discovery.securecodebox.io/enabled: "true"` is needed on the Namespace,
    # on the Service, or not at all.
    mode: enabled-per-namespace
  # The scans of Services.
  serviceAutoDiscovery:
    # Scans the Services that opt in.
    enabled: true
    # nmap on a Service's declared ports, followed by sslyze and ssh-audit where it finds TLS or SSH.
    portScan:
      # Runs these scans. If unset, they run unless there are `scanConfigs`.
      # enabled:
      # The time between them.
      repeatInterval: 168h
    # Scans for each web port of a Service, in secureCodeBox's format.
    scanConfigs: []
    # Has no effect, as every change is watched.
    # passiveReconcileInterval:
  # Has no effect, as `images` takes its place. The render fails if it asks for scans of its own.
  containerAutoDiscovery:
    # With `scanConfigs`, fails the render.
    # enabled:
    # secureCodeBox's scans of images.
    # scanConfigs:
    # Has no effect.
    # passiveReconcileInterval:

# Objects for the Prometheus Operator and Grafana, and who may run `watchclock status`.
monitoring:
  # A ServiceMonitor and a metrics Service for each component that is on.
  serviceMonitors:
    # Creates the ServiceMonitors and Services.
    enabled: false
    # Labels for the ServiceMonitors, to match your Prometheus's `serviceMonitorSelector`.
    labels: {}
    # The time between scrapes.
    intervalSeconds: 30
  # A PrometheusRule with the alerts of the components that are on.
  alerts:
    # Creates the PrometheusRule.
    enabled: false
    # Labels for the PrometheusRule, to match your Prometheus's `ruleSelector`.
    labels: {}
    # Labels for each alert, for routing. They replace the chart's of the same name.
    alertLabels: {}
    # The names of alerts to leave out.
    disabled: []
    # The URL at which you publish `docs/monitoring.md`. If set, each alert links to its runbook there.
    runbookUrl: ''
    # How overdue an audit may be before an alert fires.
    auditLateMinutes: 15
    # How long a Scan may be blocked before an alert fires.
    scanWaitMinutes: 30
    # How long a Scan may be queued before an alert fires.
    scanQueueMinutes: 360
    # An alert fires when the store's volume has less free space than this.
    storeFreePercent: 15
  # A ConfigMap with the Grafana dashboard.
  dashboard:
    # Creates the ConfigMap.
    enabled: false
    # The label that Grafana's sidecar looks for.
    labels:
      grafana_dashboard: '1'
    # Annotations for the ConfigMap, such as the one that names a Grafana folder.
    annotations: {}
  # The RBAC subjects that may read everything that `watchclock status` needs. That includes every Scan,
  # and so its results.
  statusReaders: []

# The nodes' time servers. Nothing on a node is changed until servers are given.
ntp:
  # Runs time sync. If unset, it runs when `servers`, a pool or `observeOnly` is set. Set it to true if
  # you write your own TimeSyncs.
  # enabled:
  # The time servers for all nodes. Each is a host name, an IP address, or `{host, pool, prefer, nts}`.
  # Give three or more.
  servers: []
  # Reports on clocks and labels the nodes, but changes no time source.
  observeOnly: false
  # Keeps the host's own time sources, and those from DHCP.
  keepHostSources: false
  # Whether an offset of over a second is stepped, slewed, or handled as the host's chrony configuration
  # says. systemd-timesyncd always steps.
  correction: host
  # The longest time between polls, from `1s` to `1h`.
  maxPoll: 256s
  # The largest offset at which a clock counts as synced, in `us`, `ms` or `s`.
  maxOffset: 100ms
  # Node pools by name, each with settings of its own. A pool inherits the keys of `ntp` that it does
  # not set.
  pools: {}
  # Time servers inside the cluster. Only they talk to `ntp.servers`, and the nodes follow them.
  service:
    # The pod's affinity. The most specific level that sets one replaces the others.
    affinity: {}
    # The pod's tolerations. The most specific level that sets any replaces the others.
    tolerations: []
    # The pod's node selector. Levels are merged, and the more specific level wins for each key.
    nodeSelector: {}
    # Replaces `global.priorityClassName`.
    priorityClassName: ''
    # Annotations for the pods.
    podAnnotations: {}
    # The pods' securityContext. It is merged over defaults that meet the restricted Pod Security
    # Standard.
    podSecurityContext: {}
    # The lowest level that is logged.
    logLevel: info
    # Runs the time service.
    enabled: false
    # The number of time servers. Each has its own Service.
    replicas: 3
    # Requests and limits.
    resources:
      requests:
        cpu: 10m
        memory: 64Mi
      limits:
        memory: 128Mi
  # The time controller, which gives each node its settings and sets the node label.
  controller:
    # The pod's affinity. The most specific level that sets one replaces the others.
    affinity: {}
    # The pod's tolerations. The most specific level that sets any replaces the others.
    tolerations: []
    # The pod's node selector. Levels are merged, and the more specific level wins for each key.
    nodeSelector: {}
    # Replaces `global.priorityClassName`.
    priorityClassName: ''
    # Annotations for the pods.
    podAnnotations: {}
    # The pods' securityContext. It is merged over defaults that meet the restricted Pod Security
    # Standard.
    podSecurityContext: {}
    # The lowest level that is logged.
    logLevel: info
    # Requests and limits.
    resources:
      requests:
        cpu: 20m
        memory: 64Mi
      limits:
        memory: 512Mi
  # The DaemonSet that configures each host's chronyd or systemd-timesyncd. It runs on every Linux node,
  # and tolerates all taints.
  agent:
    # The agent's namespace, which must allow privileged pods.
    namespace: watchclock-time
    # Creates that namespace. Switch it off to create the namespace yourself, for example with an image
    # pull Secret in it.
    createNamespace: true
    # Runs the agent without an AppArmor profile. On Ubuntu the runtime's profile forbids D-Bus, which the
    # agent needs for systemd-timesyncd. Switch it off if all your hosts run chrony.
    appArmorUnconfined: true
    # How often a node reports while nothing changes. A report is stale after twice this time plus 30
    # seconds.
    reportSeconds: 90
    # The port for the agent's probes, on the host's loopback address.
    probePort: 9123
    # Requests and limits.
    resources:
      requests:
        cpu: 10m
        memory: 48Mi
      limits:
        memory: 128Mi
    # Replaces `global.priorityClassName`.
    priorityClassName: ''
    # Annotations for the pods.
    podAnnotations: {}
    # The lowest level that is logged.
    logLevel: info
  # The Helm hook that restores the hosts' own time sources on an uninstall, or when time sync is
  # switched off.
  restore:
    # How long the hook waits for the nodes.
    timeoutSeconds: 60

# The store, which keeps raw results, findings and the record on a PVC or in an S3 bucket.
store:
  # The pod's affinity. The most specific level that sets one replaces the others.
  affinity: {}
  # The pod's tolerations. The most specific level that sets any replaces the others.
  tolerations: []
  # The pod's node selector. Levels are merged, and the more specific level wins for each key.
  nodeSelector: {}
  # Replaces `global.priorityClassName`.
  priorityClassName: ''
  # Annotations for the pods.
  podAnnotations: {}
  # The pods' securityContext. It is merged over defaults that meet the restricted Pod Security
  # Standard.
  podSecurityContext: {}
  # The lowest level that is logged.
  logLevel: info
  # Runs the store.
  enabled: true
  # Requests and limits.
  resources:
    requests:
      cpu: 20m
      memory: 64Mi
    limits:
      memory: 256Mi
  # The size of the largest file that the store accepts.
  maxFileMiB: 1024
  # Keeps port 8080 open for parsers and hooks of other makers, which cannot verify the store's
  # certificate. If false, a Scan that needs one is refused.
  plainHttp: true
  # The RBAC subjects that may reach the store through the API server, as the command line and a team's
  # `helm test` do. They can read only the results of Scans that they may read.
  readers:
    - apiGroup: rbac.authorization.k8s.io
      kind: Group
      name: system:authenticated
  # How long the results of a deleted Scan are kept, unless the store is full.
  keepDeletedMinutes: 60
  # Stops the store from serving and writing, so that a backup can be restored. Scans wait meanwhile.
  restoring: false
  # The IDs of other clusters whose results the store may remove from this storage. The store logs those
  # IDs, and removes no results until all are listed here.
  takeOverFrom: []
  # Annotations for the store's ServiceAccount, for workload identity.
  serviceAccountAnnotations: {}
  # An S3 bucket in place of the PVC.
  s3:
    # The name of an existing bucket. If empty, the store uses the PVC.
    bucket: ''
    # The key prefix in the bucket. Each cluster needs its own.
    prefix: ''
    # The server's URL, without the bucket. Empty means AWS.
    endpoint: ''
    # The bucket's region.
    region: us-east-1
    # Puts the bucket's name in the host name instead of the path.
    virtualHostedStyle: false
    # A Secret with `AWS_ACCESS_KEY_ID`, `AWS_SECRET_ACCESS_KEY` and optionally `AWS_SESSION_TOKEN`. Empty
    # means workload identity.
    credentialsSecret: ''
    # Allows a bucket although `global.boundary` is set. A bucket is always outside the boundary.
    allowOutsideBoundary: false
  # The store's PVC. It is kept when the release is uninstalled.
  persistence:
    # The PVC's size.
    size: 10Gi
    # The PVC's StorageClass. The cluster's default if empty. With a boundary, use one with the binding
    # mode `WaitForFirstConsumer`.
    storageClass: ''
    # An existing PVC to use instead of creating one.
    existingClaim: ''
  # The findings' life cycle.
  findings:
    # The days from when a finding is first seen until it is overdue. 0 means no deadline.
    deadlineDays:
      # For critical findings.
      critical: 7
      # For high findings.
      high: 30
      # For medium findings.
      medium: 90
      # For low findings.
      low: 120
    # The days after which the findings of a scan that nobody runs any more are gone.
    goneAfterDays: 180
    # How much of the findings' index one namespace may take.
    maxMiBPerNamespace: 256
    # What a FindingException outside the release's namespace may accept.
    teamExceptions:
      # The highest rating. `NONE` lets teams accept nothing.
      maxRating: HIGH
      # The longest term, both of an exception and of a finding's acceptance.
      maxTermDays: 90
  # The record of what every component did.
  record:
    # How long entries are kept.
    retentionDays: 400
    # Keeps a copy of each Scan's findings for `retentionDays`. If false, the record has only their hash
    # and counts.
    keepFindings: true
    # Your own frameworks of controls, by id. The report gives each of their controls a status.
    frameworks: {}
    # A Secret in the release's namespace, whose field `key` is the Ed25519 key in PEM that signs the
    # record. If empty, the store makes a key.
    keySecret: ''
    # Where the record's signed head goes, outside the cluster. By default it goes nowhere.
    checkpoints:
      # How often it is sent.
      intervalMinutes: 60
      # An RFC 3161 timestamp authority. It gets only a hash.
      authority:
        # The authority's URL.
        url: ''
        # The roots of the certificate that it signs timestamps with, in PEM.
        certificates: ''
      # A receiver that keeps each signed head.
      webhook:
        # The receiver's URL.
        url: ''
        # The Secret with the receiver's bearer token.
        tokenSecret:
          # A Secret in the release's namespace. No token is sent if empty.
          name: ''
          # The key that holds the token.
          key: token
    # The RBAC subjects that may read the record, and so the findings of every namespace.
    auditors: []
