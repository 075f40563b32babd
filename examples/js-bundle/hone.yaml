goal: Make the bundle smaller
metric: bundle
direction: lower
verify: node build.js
guard: npm test
scope:
  - src
  - options.js
copy:
  - node_modules
iterations: 20
