# Chrome for the tests that carry one team's tag. Apply a copy for each team beside pools/chrome,
# which takes the untagged tests. Keep them in one namespace, or a request starts a Node in each.
resources: [../../pools/chrome]
nameSuffix: -payments
patches:
  - target: { kind: ScaledJob }
    patch: |
      - { op: add, path: /spec/triggers/0/metadata/capabilities, value: '{"acme:team": "payments"}' }
      - op: add
        path: /spec/jobTargetRef/template/spec/containers/0/env/-
        value: { name: SE_NODE_STEREOTYPE_EXTRA, value: '{"acme:team": "payments"}' }
