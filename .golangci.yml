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
        words:
          files: ["${base-path}/sensor/*.go", "${base-path}/sensor/notation/**", "!$test"]
          list-mode: lax
          allow: [softsensor/model, softsensor/sensor$, softsensor/sensor/notation]
          deny:
            - {pkg: softsensor, desc: the vocabulary depends on nothing that uses it}
            - {pkg: os, desc: the core does no I/O}
            - {pkg: net, desc: the core does no I/O}
            - {pkg: database, desc: the core does no I/O}
        core:
          files: ["${base-path}/sensor/{align,lab,formula,derive,feature,estimator,forecast,score,permit,alarm,plant,replay,simulate}/**", "!$test"]
          list-mode: lax
          allow: [softsensor/model, softsensor/sensor$, softsensor/sensor/notation, softsensor/sensor/align, softsensor/sensor/derive, softsensor/sensor/lab, softsensor/sensor/feature, softsensor/sensor/estimator, softsensor/sensor/forecast, softsensor/sensor/score, softsensor/sensor/permit, softsensor/sensor/alarm, softsensor/sensor/plant, softsensor/sensor/replay, softsensor/sensor/simulate]
          deny:
            - {pkg: softsensor, desc: the core knows no view or adapter}
            - {pkg: os, desc: the core does no I/O}
            - {pkg: net, desc: the core does no I/O}
            - {pkg: database, desc: the core does no I/O}
        views-and-adapters:
          files: ["${base-path}/sensor/{status,chart,payload,endpoint,wait,memory,discover,mqtt,table,csvout,store,influx,notify,report}/**", "!$test"]
          list-mode: lax
          allow:
            - softsensor/model
            - softsensor/sensor$
            - softsensor/sensor/notation
            - softsensor/sensor/align
            - softsensor/sensor/lab
            - softsensor/sensor/feature
            - softsensor/sensor/estimator
            - softsensor/sensor/derive
            - softsensor/sensor/forecast
            - softsensor/sensor/score
            - softsensor/sensor/permit
            - softsensor/sensor/alarm
            - softsensor/sensor/plant
            - softsensor/sensor/replay
            - softsensor/sensor/simulate
            - softsensor/sensor/status
            - softsensor/sensor/chart
            - softsensor/sensor/payload
            - softsensor/sensor/endpoint
            - softsensor/sensor/wait
            - softsensor/sensor/memory
            - softsensor/sensor/table/xlsx
          deny:
            - {pkg: softsensor, desc: no adapter imports another}
        actions:
          files: ["${base-path}/sensor/{admin,export,web}/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: softsensor/sensor/daemon, desc: an action works without the daemon}
            - {pkg: softsensor/sensor/demo, desc: an action works without the daemon}
        admin:
          files: ["${base-path}/sensor/admin/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: softsensor/sensor/web, desc: the page calls the admin and not the other way}
            - {pkg: net/http, desc: the page calls the admin and not the other way}
        web:
          files: ["${base-path}/sensor/web/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: softsensor/sensor/store, desc: the page goes through the admin}
            - {pkg: softsensor/sensor/mqtt, desc: the page goes through the admin}
            - {pkg: softsensor/sensor/influx, desc: the page goes through the admin}
        config:
          files: ["${base-path}/sensor/**", "!${base-path}/sensor/testbed/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: softsensor/config, desc: only the commands read the config}
        testbed:
          files: ["!$test", "!${base-path}/sensor/testbed/**"]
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
