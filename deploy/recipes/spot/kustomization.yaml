# Chrome on spot machines, tried first. Apply it beside pools/chrome, which takes the rest.
resources: [../../pools/chrome]
nameSuffix: -spot
patches:
  - target: { kind: ScaledJob }
    patch: |
      - { op: add, path: /spec/triggers/0/metadata/priority, value: "1" }
      # Keep these two equal: KEDA does not tell the scaler its maximum.
      - { op: add, path: /spec/triggers/0/metadata/maxNodes, value: "24" }
      - { op: add, path: /spec/maxReplicaCount, value: 24 }
      # Put the label and the taint of your own spot machines here.
      - op: add
        path: /spec/jobTargetRef/template/spec/nodeSelector
        value: { karpenter.sh/capacity-type: spot }
      - op: add
        path: /spec/jobTargetRef/template/spec/tolerations
        value: [{ key: spot, operator: Exists }]
