resources: [scaledobject.yaml]
