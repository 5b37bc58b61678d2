# Recipes combined: spot machines first, on-demand ones for the rest, and a pool for each of two teams.
# All four pools record video and share one budget. Delete the lines that you do not need.
resources:
  - ../../pools/chrome
  - ../spot
  - ../team
  - team-search
components:
  - ../../components/budget
  - ../../components/video
patches:
  # A pod that waits for a spot machine uses up the budget too. This leaves two thirds of it to the others.
  - target: { kind: ScaledJob, name: chrome-nodes-spot }
    patch: |
      - { op: replace, path: /spec/maxReplicaCount, value: 10 }
      - { op: replace, path: /spec/triggers/0/metadata/maxNodes, value: "10" }
