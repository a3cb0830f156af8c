# ScanTypes with their parsers and CascadingRules. Install this chart in each namespace that runs scans.
# Generated from schemas/values/scanners.yaml by `make generate`.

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

# Installs ClusterScanTypes and ClusterParseDefinitions instead, for Scans with `resourceMode:
# clusterWide`.
clusterWide: false

# Settings for the scanners of all types.
scanner:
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
  # A suffix for the ScanType's name.
  nameAppend: ''
  # How many times a failed scanner is retried.
  backoffLimit: 1
  # Ends the Scan as Errored if its scanner has not finished after this many seconds.
  # activeDeadlineSeconds:
  # Creates the Job suspended, for a queue such as Kueue.
  suspend: false
  # The ServiceAccount of a scanner that calls the API server. It must be bound to the Role `lurker`,
  # which the uploader needs.
  serviceAccountName: ''
  # Sources of environment variables.
  envFrom: []
  # More containers for the scanner's pod. Any that still run 15 seconds after the scan are stopped.
  extraContainers: []
  # The securityContext of the scanner's container. Levels are merged.
  securityContext:
    runAsNonRoot: true
    readOnlyRootFilesystem: true
    allowPrivilegeEscalation: false
    capabilities:
      drop:
        - ALL
  # The securityContext of the scanner's pod. Levels are merged.
  podSecurityContext: {}

# Settings for the parsers of all types.
parser:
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
  # How the parser reads the result.
  contentType: Text
  # Names that a scope limiter may use. They are copied to the ParseDefinition.
  scopeLimiterAliases: {}

# The CascadingRules that are defined under `types`.
cascadingRules:
  # Installs the CascadingRules.
  enabled: false

# ScheduledScans by name. Each entry is a ScheduledScan's spec, and may also have `labels` and
# `annotations`.
scheduledScans: {}

# `helm test`, which runs a real scan with each type that has `testParameters`.
test:
  # Installs the test, and a ServiceAccount that may create Scans.
  enabled: true

# Where the Trivy types get their databases and checks. There is no default location.
trivy:
  # The vulnerability database. Without `repository` or `server`, Trivy checks no vulnerabilities.
  database:
    # The vulnerability database, such as `registry.example/trivy-db:2`.
    repository: ''
    # The index of Java archives, needed for images that hold any.
    javaRepository: ''
    # The URL of a `trivy server`, used in place of `repository`.
    server: ''
  # A bundle of misconfiguration checks that is newer than those built into Trivy.
  checksRepository: ''

# The cluster-wide types that discovery uses in every namespace. They take images, placement,
# resources and security contexts from `scanner`, `parser` and `types`, but no variables or volumes,
# which may hold credentials.
discovery:
  # Installs the types, which only one release in a cluster may do. If unset, the umbrella chart
  # installs them when its controller runs discovery.
  # enabled:
  # Environment variables for the scans of images. Whoever may read pods in any namespace can read them.
  env: []
  # Ends a Scan as Errored if its scanner has not finished after this many seconds.
  activeDeadlineSeconds: 1800
  # The Trivy server that holds `trivy.database.repository` for all these scans. It gets the variables
  # and volumes of the type `trivy-image`.
  server:
    # The pod's affinity. The most specific level that sets one replaces the others.
    affinity: {}
    # The pod's tolerations. The most specific level that sets any replaces the others.
    tolerations: []
    # The pod's node selector. Levels are merged, and the more specific level wins for each key.
    nodeSelector: {}
    # Requests and limits.
    resources:
      requests:
        cpu: 50m
        memory: 256Mi
      limits:
        memory: 2Gi

# One entry for each scanner. The key is the ScanType's name.
types:
  nmap:
    enabled: true
    command:
      - nmap
      - -oX
      - /home/securecodebox/nmap-results.xml
    extractResults:
      type: nmap-xml
      location: /home/securecodebox/nmap-results.xml
    defaultImage:
      repository: localhost/watchclock/scanner-nmap
    secureCodeBoxTag: 7.99-r0
    testParameters:
      - -Pn
      - -p
      - '80'
      - 127.0.0.1
    cascadingRules:
      nmap-hostscan:
        labels:
          securecodebox.io/invasive: non-invasive
          securecodebox.io/intensive: light
        spec:
          matches:
            anyOf:
              - category: Subdomain
                osi_layer: NETWORK
          scanSpec:
            scanType: nmap
            parameters:
              - -Pn
              - '{{location}}'
      nmap-smb:
        labels:
          securecodebox.io/invasive: non-invasive
          securecodebox.io/intensive: light
        spec:
          matches:
            anyOf:
              - category: Open Port
                attributes:
                  state: open
                  port: 445
              - category: Open Port
                attributes:
                  state: open
                  service: microsoft-ds
              - category: Open Port
                attributes:
                  state: open
                  service: netbios-ssn
          scanSpec:
            scanType: nmap
            parameters:
              - -Pn
              - -p{{attributes.port}}
              - --script
              - smb-protocols
              - '{{$.hostOrIP}}'
  sslyze:
    command:
      - sh
      - /wrapper.sh
      - --json_out
      - /home/securecodebox/sslyze-results.json
    extractResults:
      type: sslyze-json
      location: /home/securecodebox/sslyze-results.json
    defaultImage:
      repository: localhost/watchclock/scanner-sslyze
    secureCodeBoxTag: 6.3.1
    cascadingRules:
      https-tls-scan:
        labels:
          securecodebox.io/invasive: non-invasive
          securecodebox.io/intensive: light
        spec:
          matches:
            anyOf:
              - category: Open Port
                attributes:
                  state: open
                  port: 443
              - category: Open Port
                attributes:
                  state: open
                  port: 8443
              - category: Open Port
                attributes:
                  state: open
                  service: https*
              - category: Open Port
                attributes:
                  state: open
                  service: http*
                  tunnel: ssl
          scanSpec:
            scanType: sslyze
            parameters:
              - --mozilla_config=intermediate
              - '{{attributes.hostname}}{{^attributes.hostname}}[{{$.hostOrIP}}]{{/attributes.hostname}}:{{attributes.port}}'
      ftps-tls-scan:
        labels:
          securecodebox.io/invasive: non-invasive
          securecodebox.io/intensive: light
        spec:
          matches:
            anyOf:
              - category: Open Port
                attributes:
                  state: open
                  port: 990
              - category: Open Port
                attributes:
                  state: open
                  service: ftps
              - category: Open Port
                attributes:
                  state: open
                  service: ftp
                  tunnel: ssl
          scanSpec:
            scanType: sslyze
            parameters:
              - --mozilla_config=intermediate
              - '{{attributes.hostname}}{{^attributes.hostname}}[{{$.hostOrIP}}]{{/attributes.hostname}}:{{attributes.port}}'
      imaps-tls-scan:
        labels:
          securecodebox.io/invasive: non-invasive
          securecodebox.io/intensive: light
        spec:
          matches:
            anyOf:
              - category: Open Port
                attributes:
                  state: open
                  port: 993
              - category: Open Port
                attributes:
                  state: open
                  service: imaps
              - category: Open Port
                attributes:
                  state: open
                  service: imap
                  tunnel: ssl
          scanSpec:
            scanType: sslyze
            parameters:
              - --mozilla_config=intermediate
              - '{{attributes.hostname}}{{^attributes.hostname}}[{{$.hostOrIP}}]{{/attributes.hostname}}:{{attributes.port}}'
      ldaps-tls-scan:
        labels:
          securecodebox.io/invasive: non-invasive
          securecodebox.io/intensive: light
        spec:
          matches:
            anyOf:
              - category: Open Port
                attributes:
                  state: open
                  port: 636
              - category: Open Port
                attributes:
                  state: open
                  service: ldapssl
              - category: Open Port
                attributes:
                  state: open
                  service: ldap
                  tunnel: ssl
          scanSpec:
            scanType: sslyze
            parameters:
              - --mozilla_config=intermediate
              - '{{attributes.hostname}}{{^attributes.hostname}}[{{$.hostOrIP}}]{{/attributes.hostname}}:{{attributes.port}}'
      pop3s-tls-scan:
        labels:
          securecodebox.io/invasive: non-invasive
          securecodebox.io/intensive: light
        spec:
          matches:
            anyOf:
              - category: Open Port
                attributes:
                  state: open
                  port: 995
              - category: Open Port
                attributes:
                  state: open
                  service: pop3s
              - category: Open Port
                attributes:
                  state: open
                  service: pop3
                  tunnel: ssl
          scanSpec:
            scanType: sslyze
            parameters:
              - --mozilla_config=intermediate
              - '{{attributes.hostname}}{{^attributes.hostname}}[{{$.hostOrIP}}]{{/attributes.hostname}}:{{attributes.port}}'
      smtps-tls-scan:
        labels:
          securecodebox.io/invasive: non-invasive
          securecodebox.io/intensive: light
        spec:
          matches:
            anyOf:
              - category: Open Port
                attributes:
                  state: open
                  port: 465
              - category: Open Port
                attributes:
                  state: open
                  service: smtps
              - category: Open Port
                attributes:
                  state: open
                  service: smtp
                  tunnel: ssl
          scanSpec:
            scanType: sslyze
            parameters:
              - --mozilla_config=intermediate
              - '{{attributes.hostname}}{{^attributes.hostname}}[{{$.hostOrIP}}]{{/attributes.hostname}}:{{attributes.port}}'
  ssh-audit:
    command:
      - sh
      - /wrapper.sh
    extractResults:
      type: ssh-audit-json
      location: /home/securecodebox/ssh-audit.json
    defaultImage:
      repository: localhost/watchclock/scanner-ssh-audit
    secureCodeBoxTag: v3.9.0
    cascadingRules:
      ssh-audit:
        labels:
          securecodebox.io/invasive: non-invasive
          securecodebox.io/intensive: light
        spec:
          matches:
            anyOf:
              - category: Open Port
                attributes:
                  state: open
                  port: 22
              - category: Open Port
                attributes:
                  state: open
                  service: ssh
          scanSpec:
            scanType: ssh-audit
            parameters:
              - '{{$.hostOrIP}}'
              - --port={{attributes.port}}
  trivy-image:
    command:
      - trivy
      - image
      - --no-progress
      - --format=json
      - --output=/home/securecodebox/trivy-results.json
    extractResults:
      type: trivy-json
      location: /home/securecodebox/trivy-results.json
    defaultImage:
      repository: localhost/watchclock/scanner-trivy
  trivy-filesystem:
    command:
      - trivy
      - filesystem
      - --no-progress
      - --format=json
      - --output=/home/securecodebox/trivy-results.json
    extractResults:
      type: trivy-json
      location: /home/securecodebox/trivy-results.json
    defaultImage:
      repository: localhost/watchclock/scanner-trivy
  trivy-repo:
    command:
      - trivy
      - repo
      - --no-progress
      - --format=json
      - --output=/home/securecodebox/trivy-results.json
    extractResults:
      type: trivy-json
      location: /home/securecodebox/trivy-results.json
    defaultImage:
      repository: localhost/watchclock/scanner-trivy
    cascadingRules:
      trivy-public-repositories:
        labels:
          securecodebox.io/invasive: non-invasive
          securecodebox.io/intensive: medium
        spec:
          matches:
            anyOf:
              - category: Git Repository
                attributes:
                  visibility: public
                  web_url: http*://*
          scanSpec:
            scanType: trivy-repo
            parameters:
              - '{{{attributes.web_url}}}'
