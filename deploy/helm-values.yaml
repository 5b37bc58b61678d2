# Puts this scaler in the slot of docker-selenium's selenium-grid chart. Name your own registry.
# A plain `helm upgrade` deletes the Jobs that are running tests: follow docs/deployment.md.
autoscaling:
  externalScaler:
    imageRegistry: registry.example.com
    imageName: selenium-grid-scaler
    imageTag: 0.4.0
    # Optional: the chart asks for 32Mi, which is less than the scaler holds when idle.
    resources:
      requests:
        memory: 96Mi
