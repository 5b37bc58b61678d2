autoscaling:
  externalScaler:
    enabled: true
    nameOverride: go-scaler
    imageRegistry: selenium
    imageName: keda-external-scaler
    imageTag: 4.48.0
    port: 8080
  scaledOptions:
    pollingInterval: 20
    # A minimum makes KEDA start Jobs without any Grid.
    minReplicaCount: 2
  scaledJobOptions:
    scalingStrategy:
      strategy: accurate
