# One limit on the Nodes of all pools together. The number is in quota.yaml.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources: [quota.yaml]
patches:
  - target: { kind: ScaledJob }
    patch: |
      - { op: add, path: /spec/jobTargetRef/template/spec/priorityClassName, value: selenium-node }
  - target: { kind: Deployment, labelSelector: app.kubernetes.io/component=selenium-node }
    patch: |
      - { op: add, path: /spec/template/spec/priorityClassName, value: selenium-node }
