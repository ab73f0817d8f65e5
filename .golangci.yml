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
          files: ["**/runner/*.go", "**/state/*.go", "**/internal/refusal/*.go", "**/internal/report/*.go"]
          list-mode: lax
          deny: [&upwards {pkg: fr/, desc: imports run downwards only}]
        tools:
          files: ["**/gitops/*.go", "**/devc/*.go", "**/forge/*.go"]
          list-mode: lax
          allow: [fr/runner]
          deny: [*upwards]
        policy:
          files:
            - "**/internal/textfile/*.go"
            - "**/internal/secrets/*.go"
            - "**/internal/profile/*.go"
            - "**/internal/session/*.go"
            - "**/internal/branchbase/*.go"
          list-mode: lax
          deny:
            - &container {pkg: fr/cmd/internal/container, desc: imports run downwards only}
            - &scaffold {pkg: fr/cmd/internal/scaffold, desc: imports run downwards only}
            - &workspace {pkg: fr/cmd/internal/workspace, desc: imports run downwards only}
            - &teardown {pkg: fr/cmd/internal/teardown, desc: imports run downwards only}
            - &doctor {pkg: fr/cmd/internal/doctor, desc: imports run downwards only}
            - &cli {pkg: fr/cmd/internal/cli, desc: imports run downwards only}
        builders:
          files: ["**/internal/container/*.go", "**/internal/scaffold/*.go"]
          deny: [*workspace, *teardown, *doctor, *cli]
        workspace:
          files: ["**/internal/workspace/*.go"]
          deny: [*teardown, *doctor, *cli]
        commands:
          files: ["**/internal/teardown/*.go", "**/internal/doctor/*.go"]
          deny: [*cli]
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
