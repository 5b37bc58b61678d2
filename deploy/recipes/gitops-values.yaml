# Makes the chart's ScaledJobs ordinary resources instead of hooks, so that a sync edits them in place.
# Use it after helm-values-recommended.yaml, whose gradual rollout then keeps the running Jobs.
autoscaling:
  # Helm warns that it "cannot overwrite table with non table", and then does. Setting each annotation to
  # null would not do: Flux's valuesFiles then render no ScaledJobs, and a wrapper chart can keep the hooks.
  annotations: false
  authenticationRef:
    annotations: false
  # This hook deletes the ScaledJobs at every sync.
  patchObjectFinalizers:
    enabled: false
