# A second team: a copy of ../../team, with another name and tag.
resources: [../../../pools/chrome]
nameSuffix: -search
patches:
  - target: { kind: ScaledJob }
    patch: |
      - { op: add, path: /spec/triggers/0/metadata/capabilities, value: '{"acme:team": "search"}' }
      - op: add
        path: /spec/jobTargetRef/template/spec/containers/0/env/-
        value: { name: SE_NODE_STEREOTYPE_EXTRA, value: '{"acme:team": "search"}' }
