# ScanCompletionHooks. Install this chart in each namespace that runs scans, or once with `clusterWide`.
# Generated from schemas/values/hooks.yaml by `make generate`.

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

# Added to `global.imagePullSecrets`.
imagePullSecrets: []

# Installs ClusterScanCompletionHooks instead, for Scans with `resourceMode: clusterWide`.
clusterWide: false

# Limits of the cascading-scans hook. A Scan's status lists the follow-up scans that a limit refused.
cascades:
  # The most follow-up scans that one Scan may start. 0 means no limit.
  maxChildren: 200
  # The most generations of follow-up scans below the first Scan. 0 means no limit.
  maxDepth: 5

# Settings for the hooks of all types.
hook:
  # The pod's affinity. The most specific level that sets one replaces the others.
  affinity: {}
  # The pod's tolerations. The most specific level that sets any replaces the others.
  tolerations: []
  # The pod's node selector. Levels are merged, and the more specific level wins for each key.
  nodeSelector: {}
  # The image. If unset, the type's own image is used.
  image:
    # The image's name, without a tag. Setting it drops any tag and digest from more general levels.
    repository: ''
    # The image's tag. Quote a tag that looks like a number.
    tag: ''
    # The image's digest, which pins it.
    digest: ''
    # The image pull policy. IfNotPresent if empty.
    pullPolicy: ''
  # Environment variables.
  env: []
  # Requests and limits.
  resources: {}
  # Volumes of the pod.
  extraVolumes: []
  # Mounts of the container.
  extraVolumeMounts: []
  # Deletes the Job this many seconds after it ends, but not before its Scan ends. If unset,
  # `controller.scans.keepJobsMinutes` applies.
  # ttlSecondsAfterFinished:
  # Hooks with a higher priority run first.
  priority: 0
  # The labels by which a Scan's `hookSelector` selects the hook. Levels are merged.
  labels: {}

# One entry for each hook. The key is the ScanCompletionHook's name.
types:
  cascading-scans:
    enabled: true
    program: cascading-scans
    hook:
      labels:
        securecodebox.io/internal: 'true'
    rules:
      - apiGroups:
          - execution.securecodebox.io
        resources:
          - scans
        verbs:
          - create
      - apiGroups:
          - execution.securecodebox.io
        resources:
          - scans/finalizers
        verbs:
          - update
      - apiGroups:
          - execution.securecodebox.io
        resources:
          - parsedefinitions
        verbs:
          - get
      - apiGroups:
          - cascading.securecodebox.io
        resources:
          - cascadingrules
        verbs:
          - get
          - list
