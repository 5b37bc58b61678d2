# The Chrome pool alone, with a recorder. For several pools, see ../stack.
resources: [../../pools/chrome]
components: [../../components/video]
