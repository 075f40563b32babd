version: 2
project_name: hone

before:
  hooks:
    - go run ./tools/manual build

builds:
  - &build
    id: hone
    main: ./cmd/hone
    binary: hone
    env: [CGO_ENABLED=0]
    goos: [linux, darwin]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X github.com/hone/hone/internal/cli.Version={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"
  - <<: *build
    id: hone-cluster
    main: ./cmd/hone-cluster
    binary: hone-cluster

archives:
  - formats: [tar.gz]
    files:
      - LICENSE
      - README.md
      - docs/**
      - examples/**
      - { src: build/man/*, dst: man }
      - { src: build/completions/*, dst: completions }

nfpms:
  - formats: [deb]
    description: Let a coding agent improve a git repository, and keep only what holds up
    homepage: https://github.com/hone/hone
    maintainer: The hone authors
    license: MIT
    section: devel
    dependencies: [git]
    suggests: [bubblewrap]
    contents:
      - { src: LICENSE, dst: /usr/share/doc/hone/copyright }
      - { src: examples, dst: /usr/share/doc/hone/examples, type: tree }
      - { src: build/man/*, dst: /usr/share/man/man1/ }
      - { src: build/completions/hone.bash, dst: /usr/share/bash-completion/completions/hone }
      - { src: build/completions/hone.zsh, dst: /usr/share/zsh/vendor-completions/_hone }
      - { src: build/completions/hone.fish, dst: /usr/share/fish/vendor_completions.d/hone.fish }
      - { src: build/completions/hone-cluster.bash, dst: /usr/share/bash-completion/completions/hone-cluster }
      - { src: build/completions/hone-cluster.zsh, dst: /usr/share/zsh/vendor-completions/_hone-cluster }
      - { src: build/completions/hone-cluster.fish, dst: /usr/share/fish/vendor_completions.d/hone-cluster.fish }

checksum:
  name_template: checksums.txt

snapshot:
  version_template: "{{ .Version }}-{{ .ShortCommit }}"
