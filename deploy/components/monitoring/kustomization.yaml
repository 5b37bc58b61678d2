# Metrics and alerts. Needs the Prometheus Operator.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - resources.yaml
patches:
  - patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata:
        name: selenium-grid-scaler
        namespace: selenium
      spec:
        template:
          spec:
            containers:
              - name: scaler
                env:
                  - name: HTTP_ADDRESS
                    value: ":9090"
                ports:
                  - name: metrics
                    containerPort: 9090
