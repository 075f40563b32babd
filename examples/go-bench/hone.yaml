goal: Make Top faster
metric: BenchmarkTop
direction: lower
build: go test -c -o bench.test
verify: ./bench.test -test.run '^$' -test.bench Top -test.benchtime 3x
guard: go test ./...
scope:
  - wordfreq.go
iterations: 15
