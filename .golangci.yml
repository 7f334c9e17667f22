version: "2"

run:
  timeout: 20m

linters:
  default: standard
  enable:
    - asciicheck
    - bidichk
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errname
    - errorlint
    - gocheckcompilerdirectives
    - gocritic
    - intrange
    - makezero
    - mirror
    - misspell
    - modernize
    - nilerr
    - nilnesserr
    - nolintlint
    - nosprintfhostport
    - predeclared
    - reassign
    - revive
    - rowserrcheck
    - sloglint
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    errcheck:
      # Writes to a terminal, and closing what was only read, have no useful failure.
      exclude-functions:
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
        - (io.ReadCloser).Close
        - (*database/sql.Rows).Close
    misspell:
      ignore-rules: [mosquitto]
    nolintlint:
      require-explanation: true
      require-specific: true
    depguard:
      # The layers of docs/architecture.md. A trailing $ matches that package alone.
      rules:
        model:
          files: ["${base-path}/model/**"]
          list-mode: strict
          allow: [$gostd, softsensor/model, gonum.org/v1/gonum, golang.org/x/sys/cpu]
        sensor:
          files: ["${base-path}/sensor/*.go", "!$test"]
          list-mode: strict
          allow: [$gostd, softsensor/model, gonum.org/v1/gonum]
          deny:
            - {pkg: os, desc: the sensor does no I/O}
            - {pkg: net, desc: the sensor does no I/O}
            - {pkg: database, desc: the sensor does no I/O}
        pure-packages-and-adapters:
          files: ["${base-path}/sensor/*/**", "!${base-path}/sensor/daemon/**", "!${base-path}/sensor/testbed/**", "!$test"]
          list-mode: lax
          allow:
            - softsensor/model$
            - softsensor/sensor$
            - softsensor/sensor/endpoint
            - softsensor/sensor/payload
            - softsensor/sensor/replay
            - softsensor/sensor/simulate
            - softsensor/sensor/status
            - softsensor/sensor/timestamp
            - softsensor/sensor/wait
          deny:
            - {pkg: softsensor, desc: only the daemon and the commands join adapters together}
        config:
          files: ["${base-path}/sensor/**"]
          list-mode: lax
          deny:
            - {pkg: softsensor/config, desc: only the commands read the config}
        testbed:
          files: ["!$test"]
          list-mode: lax
          deny:
            - {pkg: softsensor/sensor/testbed, desc: the testbed is for tests}
  exclusions:
    warn-unused: false
    rules:
      - linters: [errcheck]
        source: "^\\s*defer .*\\.(Close|Rollback)\\(\\)"

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [softsensor]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
