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
    # The folders under internal/ are layers, and each may import only itself and those listed. Tests are exempt.
    # docs/architecture.md describes them.
    depguard:
      rules:
        platform:
          files: ["**/internal/platform/**", "!$test"]
          list-mode: lax
          allow:
            - snapup/internal/platform
          deny:
            - pkg: snapup/internal
              desc: platform knows no feature
        account:
          files: ["**/internal/account/**", "!$test"]
          list-mode: lax
          allow:
            - snapup/internal/platform
            - snapup/internal/account
          deny:
            - pkg: snapup/internal
              desc: account may import only the layers below it
        reviews:
          files: ["**/internal/reviews/**", "!$test"]
          list-mode: lax
          allow:
            - snapup/internal/platform
            - snapup/internal/account
            - snapup/internal/reviews
          deny:
            - pkg: snapup/internal
              desc: reviews may import only the layers below it
        commerce:
          files: ["**/internal/commerce/**", "!$test"]
          list-mode: lax
          allow:
            - snapup/internal/platform
            - snapup/internal/account
            - snapup/internal/reviews
            - snapup/internal/commerce
          deny:
            - pkg: snapup/internal
              desc: commerce may import only the layers below it
        ops:
          files: ["**/internal/ops/**", "!$test"]
          list-mode: lax
          allow:
            - snapup/internal/platform
            - snapup/internal/account
            - snapup/internal/reviews
            - snapup/internal/commerce
            - snapup/internal/ops
            - snapup/internal/dev/localstack
            - snapup/internal/dev/standin
          deny:
            - pkg: snapup/internal
              desc: ops may import only the layers below it
        httpapi:
          files: ["**/internal/httpapi/**", "!$test"]
          list-mode: lax
          allow:
            - snapup/internal/platform
            - snapup/internal/account
            - snapup/internal/reviews
            - snapup/internal/commerce
            - snapup/internal/ops
            - snapup/internal/httpapi
            - snapup/internal/dev/demo
          deny:
            - pkg: snapup/internal
              desc: httpapi may import only the layers below it
        app:
          files: ["**/internal/app/**", "!$test"]
          list-mode: lax
          allow:
            - snapup/internal/platform
            - snapup/internal/account
            - snapup/internal/reviews
            - snapup/internal/commerce
            - snapup/internal/ops
            - snapup/internal/httpapi
            - snapup/internal/app
            - snapup/internal/dev/demo
          deny:
            - pkg: snapup/internal
              desc: app may import only the layers below it
        inventory:
          files: ["**/internal/commerce/inventory/**", "!$test"]
          list-mode: lax
          allow:
            - snapup/internal/platform
          deny:
            - pkg: snapup/internal
              desc: inventory is the leaf of commerce
        demo:
          files: ["**/internal/dev/demo/**", "!$test"]
          list-mode: lax
          allow:
            - snapup/internal/platform
            - snapup/internal/account
            - snapup/internal/reviews
            - snapup/internal/commerce
          deny:
            - pkg: snapup/internal
              desc: the API serves the demo, so the demo imports only features
        localstack:
          files: ["**/internal/dev/localstack/**", "!$test"]
          list-mode: lax
          deny:
            - pkg: snapup/internal
              desc: the drill and the tests start servers, so localstack imports nothing
        standin:
          files: ["**/internal/dev/standin/**", "!$test"]
          list-mode: lax
          deny:
            - pkg: snapup/internal
              desc: the stand-ins judge our payment clients, so they share no code with them
        product:
          files: ["!$test", "!**/internal/testing/**"]
          deny:
            - pkg: snapup/internal/testing
              desc: testing is for tests
        one-limiter:
          files: ["!**/internal/platform/concurrency/**"]
          deny:
            - pkg: golang.org/x/sync/semaphore
              desc: use concurrency.Limiter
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
