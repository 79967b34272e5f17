name: listings
target:
  tests: python -m pytest evals
gate:
  max_broken: 0
