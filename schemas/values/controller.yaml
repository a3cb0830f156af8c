description: Watchclock's components, each in its own pods. A cluster has one release of this chart.
include: [Chart]
properties:
  scans:
    description: The scan controller. The placement keys here apply to its own pods. Scan Jobs use those in `global`.
    include: [Workload]
    properties:
      enabled: {type: boolean, default: true, description: Runs the scan controller. It needs the store.}
      replicas: {type: integer, minimum: 1, maximum: 9, default: 2, description: "The number of pods. One is the leader, and the others stand by."}
      resources:
        $ref: ResourceRequirements
        default: {requests: {cpu: 50m, memory: 96Mi}, limits: {memory: 512Mi}}
        description: Requests and limits.
      requireNodes:
        type: array
        items: {type: string, enum: [clockSynced, attested]}
        uniqueItems: true
        default: []
        description: >-
          Runs every Job only on nodes with these labels, in addition to the boundary. The component that sets each
          label must be on.
      allowHostPath:
        type: boolean
        default: false
        description: >-
          Lets any Scan, and the definitions in any namespace, mount a hostPath or an inline volume such as `nfs`.
      allowPrivileged:
        type: boolean
        default: false
        description: >-
          Lets any Scan, and the definitions in any namespace, use host namespaces, privileged containers and everything
          else that the baseline Pod Security Standard forbids.
      allowOutboundHooks:
        type: boolean
        default: false
        description: Allows hooks that send findings elsewhere, although a boundary is set.
      maxRunning: {type: integer, minimum: 0, default: 100, description: The most Scans that run at once. Further Scans are queued. `0` means no limit.}
      maxRunningPerNamespace: {type: integer, minimum: 0, default: 50, description: The most Scans that run at once in one namespace. `0` means no limit.}
      cascadeInParser:
        type: boolean
        default: true
        description: >-
          Lets the parser's Job start the follow-up scans, which saves a pod. The parser then runs under the hook's
          ServiceAccount, which may create Scans.
      keepJobsMinutes:
        type: integer
        minimum: 0
        maximum: 5256000
        default: 60
        description: How long the Jobs and pods of a Scan that is `Done` are kept, unless their definition sets a `ttlSecondsAfterFinished`.
      uploader:
        description: The container beside each scanner that sends its result to the store.
        properties:
          resources:
            $ref: ResourceRequirements
            default: {requests: {cpu: 20m, memory: 32Mi}, limits: {cpu: 500m, memory: 100Mi}}
            description: Requests and limits.

definitions:
  Workload:
    include: [Placement]
    properties:
      priorityClassName: {$ref: OptionalName, default: "", description: "Replaces `global.priorityClassName`."}
      podAnnotations: {$ref: StringMap, default: {}, description: Annotations for the pods.}
      podSecurityContext:
        $ref: PodSecurityContext
        default: {}
        description: The pods' securityContext. It is merged over defaults that meet the restricted Pod Security Standard.
      logLevel: {type: string, enum: [debug, info, warning, error], default: info, description: The lowest level that is logged.}
