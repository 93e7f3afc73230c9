version: "2"

run:
  allow-parallel-runners: true
  build-tags: [long]

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - asasalint
    - bidichk
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - funlen
    - gocheckcompilerdirectives
    - gocognit
    - godox
    - intrange
    - makezero
    - misspell
    - nilnesserr
    - nolintlint
    - reassign
    - rowserrcheck
    - unconvert
    - usestdlibvars
    - wastedassign
    - zerologlint
  settings:
    depguard:
      rules:
        features-and-blocks:
          files:
            - "**/internal/**"
            - "!**/internal/app/**"
            - "!**/internal/testing/apptest/**"
            - "!**/internal/dev/**"
            - "!**/internal/httpapi/**"
            - "!$test"
          deny:
            - pkg: snapup/internal/httpapi
              desc: only the wiring may import the HTTP layer
            - pkg: snapup/internal/app
              desc: only cmd may import the wiring
        blocks:
          files:
            - "**/internal/{batch,cache,fault,httpserver,input,lock,loop,moment,mysqlx,orderid,quota,redisx,stream,turn}/**"
            - "!$test"
          list-mode: lax
          allow:
            - snapup/internal/platform/batch
            - snapup/internal/platform/cache
            - snapup/internal/platform/fault
            - snapup/internal/platform/lock
            - snapup/internal/platform/loop
            - snapup/internal/platform/mysqlx
            - snapup/internal/platform/orderid
            - snapup/internal/platform/redisx
            - snapup/internal/platform/stream
          deny:
            - pkg: snapup/internal
              desc: a block knows no feature
        product:
          files:
            - "!$test"
            - "!**/internal/testing/testkit/**"
            - "!**/*test/**"
          deny:
            - pkg: snapup/internal/testing/testkit
              desc: testkit is for tests
    errcheck:
      exclude-functions:
        - (*database/sql.Tx).Rollback
    funlen:
      lines: 80
      statements: -1
    gocognit:
      min-complexity: 30
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets:
      - comments
      - std-error-handling
    paths:
      - node_modules
    rules:
      - path: _test\.go
        linters: [bodyclose, funlen, gocognit]

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
