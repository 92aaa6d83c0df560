version: "2"
run:
  build-tags: [gms_pure_go]
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - durationcheck
    - errorlint
    - godox
    - misspell
    - nolintlint
    - unconvert
    - usetesting
    - wastedassign
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    rules:
      # A test's clean-up has nobody to report to.
      - path: _test\.go
        linters: [errcheck]
        text: \.(Close|Rollback)` is not checked
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
formatters:
  enable: [gofmt]
