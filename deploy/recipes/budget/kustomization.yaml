# The Chrome pool alone, under a budget. For several pools, see ../stack.
resources: [../../pools/chrome]
components: [../../components/budget]
