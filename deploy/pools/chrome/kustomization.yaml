resources: [scaledjob.yaml]
