goal: Make the bundle smaller
metric: bundle
direction: lower
verify: node build.js
guard: npm test
profile: node build.js --parts
scope:
  - src
  - options.js
copy:
  - node_modules
iterations: 20
