# Only KEDA may call the scaler. Needs cert-manager. Give each trigger
#   authenticationRef: { name: selenium-grid-scaler }
# and enableTLS: "true" in its metadata.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - resources.yaml
patches:
  - path: patch.yaml
