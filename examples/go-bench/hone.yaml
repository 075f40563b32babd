goal: Make Top faster
metric: BenchmarkTop
direction: lower
build: go test -c -o bench.test
verify: ./bench.test -test.run '^$' -test.bench Top -test.benchtime 3x
guard: go test ./...
profile: >-
  ./bench.test -test.run '^$' -test.bench Top -test.cpuprofile cpu.prof >/dev/null &&
  go tool pprof -top -nodecount=25 bench.test cpu.prof
scope:
  - wordfreq.go
iterations: 15
