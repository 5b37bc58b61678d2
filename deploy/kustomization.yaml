# kubectl apply -k deploy
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - deployment.yaml
images:
  - name: registry.example.com/selenium-grid-scaler
    newName: registry.example.com/selenium-grid-scaler
# components:
#   - components/high-availability
#   - components/mutual-tls
#   - components/network-policy
#   - components/monitoring
