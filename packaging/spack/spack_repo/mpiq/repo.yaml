repo:
  namespace: mpiq
  api: v2.0
