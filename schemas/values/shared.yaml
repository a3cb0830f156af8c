# Definitions that the values of several charts share. ../README.md describes the format.
definitions:
  Name: {type: string, pattern: "^[a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?$"}
  OptionalName: {type: string, pattern: "^([a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?)?$"}
  Labels:
    type: object
    propertyNames: {pattern: "^([a-z0-9]([-a-z0-9.]*[a-z0-9])?/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$"}
    additionalProperties: {type: string, pattern: "^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$"}
  PullSecrets:
    type: array
    items: {type: [string, object], required: [name], properties: {name: {$ref: Name}}}
  Seconds: {type: integer, minimum: 0, maximum: 2147483647}

  Image:
    properties:
      repository:
        type: string
        pattern: "^([A-Za-z0-9.-]+(:[0-9]+)?/)?[a-z0-9._/-]*$"
        default: ""
        description: The image's name, without a tag. Setting it drops any tag and digest from more general levels.
      tag:
        type: string
        pattern: "^[A-Za-z0-9_.-]{0,128}$"
        default: ""
        description: The image's tag. Quote a tag that looks like a number.
      digest: {type: string, pattern: "^(sha256:[0-9a-f]{64})?$", default: "", description: "The image's digest, which pins it."}
      pullPolicy: {type: string, enum: ["", Always, IfNotPresent, Never], default: "", description: The image pull policy. IfNotPresent if empty.}

  Placement:
    properties:
      affinity: {$ref: Affinity, default: {}, description: The pod's affinity. The most specific level that sets one replaces the others.}
      tolerations:
        type: array
        items: {$ref: Toleration}
        default: []
        description: The pod's tolerations. The most specific level that sets any replaces the others.
      nodeSelector: {$ref: Labels, default: {}, description: "The pod's node selector. Levels are merged, and the more specific level wins for each key."}

  Chart:
    properties:
      enabled: {type: boolean, default: true, description: Lets a parent chart switch this one off.}
      global: {$ref: Global, description: Shared by all charts of a release.}
      common: {type: object, readOnly: true, description: Helm adds this for the library chart.}

  Global:
    additionalProperties: true  # other charts and platforms put their own keys here
    include: [Placement]
    properties:
      boundary:
        type: array
        items: {$ref: NodeSelectorRequirement}
        default: []
        description: >-
          Node requirements for every Job, the scan controller and the store. No Scan or other value can override them.
          For Jobs, only the boundary of the controller's release counts.
      clusterName: {type: string, pattern: "^[^$]*$", default: "", description: "The cluster's name, which appears on every log line."}
      imageRegistry:
        type: string
        pattern: "^([A-Za-z0-9.-]+(:[0-9]+)?(/[a-z0-9._-]+)*/?)?$"
        default: ""
        description: Replaces the registry of every image in these charts. May end in a path.
      imagePullSecrets:
        $ref: PullSecrets
        default: []
        description: >-
          Image pull Secrets for every pod, as names or as `{name}`. They must exist in each namespace that runs scans.
      watchclockImage:
        $ref: Image
        default: {repository: localhost/watchclock/watchclock, tag: "", digest: "", pullPolicy: ""}
        description: The image of the controller, the store, the audit, the uploader and the built-in parsers and hooks.
      priorityClassName: {$ref: OptionalName, default: "", description: The PriorityClass of every pod that sets none. Parsers and hooks use the value from the controller's release.}
      proxy:
        description: Proxy variables for these charts' containers. The API server and Services' names bypass the proxy.
        properties:
          httpProxy: {type: string, default: "", description: "Sets `HTTP_PROXY`."}
          httpsProxy: {type: string, default: "", description: "Sets `HTTPS_PROXY`."}
          noProxy: {type: string, default: "", description: "More entries for `NO_PROXY`, such as pod networks."}
      caBundle:
        description: A bundle of CA certificates for these charts' containers to trust.
        properties:
          configMap: {$ref: OptionalName, default: "", description: "The ConfigMap that holds the bundle, in the release's namespace."}
          key: {type: string, default: ca.crt, description: The key that holds the PEM bundle.}
      networkPolicies:
        description: >-
          NetworkPolicies for the components, the time service and Keylime's servers. An empty list of peers allows any
          address.
        properties:
          enabled: {type: boolean, default: false, description: Creates the NetworkPolicies.}
          apiServer:
            type: array
            items: {$ref: NetworkPolicyPeer}
            default: []
            description: The API server's addresses, and the addresses from which it calls pods.
          apiServerPorts:
            type: array
            items: {type: integer, minimum: 1, maximum: 65535}
            default: [443, 6443]
            description: >-
              The API server's ports: that of its Service, and those that `kubectl get endpointslice kubernetes -n
              default` shows.
          prometheus: {type: array, items: {$ref: NetworkPolicyPeer}, default: [], description: The peers that may scrape metrics.}
          machines:
            type: array
            items: {$ref: NetworkPolicyPeer}
            default: []
            description: >-
              The nodes, and any attested machines outside the cluster. They call the time service and Keylime's
              registrar.
          outside:
            type: array
            items: {$ref: NetworkPolicyPeer}
            default: []
            description: >-
              The addresses of what values name outside the cluster: the bucket, the targets of the record's
              checkpoints, time servers, CloudEvents receivers,
              the proxy and an external Keylime.
      agentWaivers:
        description: PolicyExceptions for the Pod Security checks that the time agent, the node check and the Keylime agent cannot meet.
        properties:
          enabled:
            type: boolean
            default: null
            description: >-
              Creates the PolicyExceptions. If unset, an agent gets them when it has a namespace of its own, and either
              the cluster has their CRD or the release includes the audit.
          owner: {type: string, maxLength: 256, pattern: '^$|\S', default: "", description: Who is responsible for the exceptions. The Helm release if empty.}
          expiresAt:
            type: string
            pattern: '^([0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}([.][0-9]+)?(Z|[-+]([01][0-9]|2[0-3]):[0-5][0-9]))?$'
            default: ""
            description: >-
              When the exceptions expire, as an RFC 3339 timestamp with a zone. If empty, about two years after the
              chart's release.
      checkCRDs:
        type: boolean
        default: true
        description: >-
          Fails an install on a cluster that lacks the CRDs. Switch it off if one GitOps sync applies both the CRDs and
          this chart.

  JobBlock:
    include: [Placement]
    properties:
      image: {$ref: Image, description: "The image. If unset, the type's own image is used."}
      env: {type: array, items: {$ref: EnvVar}, default: [], description: Environment variables.}
      resources: {$ref: ResourceRequirements, default: {}, description: Requests and limits.}
      extraVolumes: {type: array, items: {$ref: Volume}, default: [], description: Volumes of the pod.}
      extraVolumeMounts: {type: array, items: {$ref: VolumeMount}, default: [], description: Mounts of the container.}
      ttlSecondsAfterFinished:
        $ref: Seconds
        default: null
        description: >-
          Deletes the Job this many seconds after it ends, but not before its Scan ends. If unset,
          `controller.scans.keepJobsMinutes` applies.
