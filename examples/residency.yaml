# One Scan that keeps all its work on chosen nodes. To try it, label one node and taint them all:
#
#   kubectl label node NAME disktype=ssd
#   kubectl taint nodes --all key1=value1:NoSchedule
#   kubectl apply -n watchclock -f examples/residency.yaml
#
# The Scan and its follow-up run four Jobs between them. Each has the affinity and the toleration below.
apiVersion: cascading.securecodebox.io/v1
kind: CascadingRule
metadata:
  name: nmap-hostscan
  labels:
    securecodebox.io/invasive: non-invasive
    securecodebox.io/intensive: light
spec:
  matches:
    anyOf:
      - category: Host
        osi_layer: NETWORK
  scanSpec:
    scanType: nmap
    parameters: ["-Pn", "{{location}}"]
---
apiVersion: execution.securecodebox.io/v1
kind: Scan
metadata:
  name: nmap-localhost
spec:
  scanType: nmap
  parameters: ["127.0.0.1"]
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms:
          - matchExpressions:
              - {key: disktype, operator: In, values: [ssd]}
  tolerations:
    - {key: key1, operator: Equal, value: value1, effect: NoSchedule}
  cascades:
    matchLabels:
      securecodebox.io/intensive: light
