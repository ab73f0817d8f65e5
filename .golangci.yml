version: "2"

linters:
  default: standard
  enable:
    - depguard
    - errorlint
    - exhaustive
    - forbidigo
    - gocritic
    - misspell
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usetesting
  settings:
    errcheck:
      exclude-functions:
        # Closing is checked explicitly wherever something was written.
        - (*os.File).Close
        - (*os.Root).Close
    exhaustive:
      default-signifies-exhaustive: true
    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^(fmt\.Print.*|print|println)$
          msg: print through the streams that cli hands out
        - pattern: ^(os\.StartProcess|syscall\.(Exec|ForkExec|StartProcess))$
          msg: only runner starts a process
    nolintlint:
      require-explanation: true
      require-specific: true
    depguard:
      # Imports run downwards only. docs/architecture.md draws the layers.
      rules:
        processes:
          files: ["!**/runner/*.go", "!**/integration/**", "!$test"]
          deny:
            - {pkg: os/exec, desc: only runner starts a process}
            - {pkg: github.com/go-cmd/cmd, desc: only runner starts a process}
        bottom:
          files: ["**/runner/*.go", "**/state/*.go", "**/internal/refusal/*.go", "**/internal/report/*.go", "**/internal/lazy/*.go"]
          list-mode: lax
          deny: [&upwards {pkg: fr/, desc: &why imports run downwards only}]
        tools:
          files: ["**/gitops/*.go", "**/devc/*.go", "**/forge/*.go"]
          list-mode: lax
          allow: [fr/runner]
          deny: [*upwards]
        agents:
          files:
            - "**/internal/harness/**"
            - "**/internal/doctor/**"
          deny:
            - &cli {pkg: fr/cmd/internal/cli, desc: *why}
        sweeps:
          files:
            - "**/internal/gc/**"
            - "**/internal/gate/**"
            - "**/internal/closeout/**"
          deny:
            - &harness {pkg: fr/cmd/internal/harness, desc: *why}
            - &doctor {pkg: fr/cmd/internal/doctor, desc: *why}
            - *cli
        removal:
          files:
            - "**/internal/teardown/**"
            - "**/internal/recovery/**"
          deny:
            - &gc {pkg: fr/cmd/internal/gc, desc: *why}
            - &gate {pkg: fr/cmd/internal/gate, desc: *why}
            - &closeout {pkg: fr/cmd/internal/closeout, desc: *why}
            - *cli
            - *harness
            - *doctor
        evidence:
          files:
            - "**/internal/prepare/**"
            - "**/internal/sandbox/**"
          deny:
            - &teardown {pkg: fr/cmd/internal/teardown, desc: *why}
            - &recovery {pkg: fr/cmd/internal/recovery, desc: *why}
            - *cli
            - *harness
            - *doctor
            - *gc
            - *gate
            - *closeout
        workspace:
          files:
            - "**/internal/workspace/**"
          deny:
            - &prepare {pkg: fr/cmd/internal/prepare, desc: *why}
            - &sandbox {pkg: fr/cmd/internal/sandbox, desc: *why}
            - *cli
            - *harness
            - *doctor
            - *gc
            - *gate
            - *closeout
            - *teardown
            - *recovery
        container:
          files:
            - "**/internal/container/**"
            - "**/internal/boundary/**"
            - "**/internal/image/**"
            - "**/internal/gitview/**"
            - "**/internal/ports/**"
            - "**/internal/scaffold/**"
            - "**/internal/upstream/**"
          deny:
            - &workspace {pkg: fr/cmd/internal/workspace, desc: *why}
            - *cli
            - *harness
            - *doctor
            - *gc
            - *gate
            - *closeout
            - *teardown
            - *recovery
            - *prepare
            - *sandbox
        project:
          files:
            - "**/internal/project/**"
          deny:
            - &container {pkg: fr/cmd/internal/container, desc: *why}
            - &boundary {pkg: fr/cmd/internal/boundary, desc: *why}
            - &image {pkg: fr/cmd/internal/image, desc: *why}
            - &gitview {pkg: fr/cmd/internal/gitview, desc: *why}
            - &ports {pkg: fr/cmd/internal/ports, desc: *why}
            - &scaffold {pkg: fr/cmd/internal/scaffold, desc: *why}
            - &upstream {pkg: fr/cmd/internal/upstream, desc: *why}
            - *cli
            - *harness
            - *doctor
            - *gc
            - *gate
            - *closeout
            - *teardown
            - *recovery
            - *prepare
            - *sandbox
            - *workspace
        parts:
          files:
            - "**/internal/branchbase/**"
            - "**/internal/profile/**"
            - "**/internal/secrets/**"
            - "**/internal/settings/**"
            - "**/internal/session/**"
            - "**/internal/trust/**"
            - "**/internal/landing/**"
            - "**/internal/rescue/**"
            - "**/internal/preserve/**"
            - "**/internal/snapshot/**"
            - "**/internal/apply/**"
            - "**/internal/hydrate/**"
            - "**/internal/textfile/**"
          deny:
            - &project {pkg: fr/cmd/internal/project, desc: *why}
            - *cli
            - *harness
            - *doctor
            - *gc
            - *gate
            - *closeout
            - *teardown
            - *recovery
            - *prepare
            - *sandbox
            - *workspace
            - *container
            - *boundary
            - *image
            - *gitview
            - *ports
            - *scaffold
            - *upstream
  exclusions:
    rules:
      - path: (^|/)(runner|integration)/
        linters: [forbidigo]
      # A package's own tests import it.
      - path: _test\.go$
        linters: [depguard]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
