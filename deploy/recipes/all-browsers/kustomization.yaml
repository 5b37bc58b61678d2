# One pool whose Nodes run Chrome, Firefox or Edge. Apply it in place of pools/chrome and pools/firefox.
resources: [../../pools/chrome]
patches:
  - target: { kind: ScaledJob }
    patch: |
      - { op: replace, path: /metadata/name, value: all-browsers }
      - op: replace
        path: /spec/jobTargetRef/template/spec/containers/0/image
        value: selenium/node-all-browsers:4.48.0
      - { op: copy, from: /spec/triggers/0, path: /spec/triggers/- }
      - { op: replace, path: /spec/triggers/1/metadata/browserName, value: firefox }
      - { op: copy, from: /spec/triggers/0, path: /spec/triggers/- }
      - { op: replace, path: /spec/triggers/2/metadata/browserName, value: MicrosoftEdge }
      - { op: add, path: /spec/triggers/2/metadata/sessionBrowserName, value: msedge }
