version: "2"

linters:
  default: standard
  enable:
    - errorlint
    - exhaustive
    - forbidigo
    - gocritic
    - lll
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
    lll:
      line-length: 140
      tab-width: 4
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    rules:
      - path: (^|/)(runner|integration)/
        linters: [forbidigo]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
