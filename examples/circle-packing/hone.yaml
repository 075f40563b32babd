goal: Pack 26 circles into the unit square with the largest sum of radii
metric: sum_radii
direction: higher
verify: python3 check.py
profile: python3 gaps.py
scope:
  - pack.py
iterations: 60
