version: "2"

run:
  build-tags: [compat]

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - exhaustive
    - gocritic
    - intrange
    - misspell
    - modernize
    - nilerr
    - noctx
    - nolintlint
    - revive
    - testifylint
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
  settings:
    exhaustive:
      default-signifies-exhaustive: true
    nolintlint:
      require-explanation: true
      require-specific: true
    # Imports point one way. docs/architecture.md draws the layers.
    depguard:
      rules:
        standard-library-only:
          files: ["**/internal/route/*", "**/internal/jobs/periodic/*", "!$test"]
          list-mode: strict
          allow: [$gostd]
        wire:
          files: ["**/internal/wire/*", "!$test"]
          list-mode: strict
          allow: [$gostd, github.com/quotaline/quotaline/limiter$]
        library:
          files: ["**/limiter/**", "!$test", "!**/storetest/*"]
          list-mode: lax
          deny:
            - {pkg: github.com/quotaline/quotaline, desc: the library stands without the server}
            - {pkg: github.com/jackc/pgx, desc: the library stands without Postgres}
          allow:
            - github.com/quotaline/quotaline/limiter
            - github.com/quotaline/quotaline/internal/wire
            - github.com/quotaline/quotaline/internal/route
        http:
          files: ["**/handlers/**", "**/web/**", "!$test"]
          deny:
            - {pkg: github.com/quotaline/quotaline/internal/storage/postgres, desc: go through control or report}
            - {pkg: github.com/quotaline/quotaline/internal/app, desc: app wires the handlers}
            - {pkg: github.com/jackc/pgx, desc: go through control or report}
            - {pkg: github.com/redis/go-redis, desc: go through enforce}
        model:
          files: ["**/internal/model/*", "!$test"]
          list-mode: lax
          deny: &project
            - {pkg: github.com/quotaline/quotaline, desc: a package imports only the layers below it}
          allow:
            - github.com/quotaline/quotaline/limiter
            - github.com/quotaline/quotaline/internal/route
            - github.com/quotaline/quotaline/internal/wire
        storage:
          files: ["**/internal/storage/postgres/*", "**/internal/write/configfile/**", "**/internal/storage/embedded/*", "!$test"]
          list-mode: lax
          deny: *project
          allow:
            - github.com/quotaline/quotaline/migrations
            - github.com/quotaline/quotaline/internal/model
            - github.com/quotaline/quotaline/internal/write/configfile/yamltree
        access-logs:
          files: ["**/internal/cli/accesslog/*", "**/internal/cli/simulate/*", "!$test"]
          list-mode: lax
          deny: *project
          allow:
            - github.com/quotaline/quotaline/limiter
            - github.com/quotaline/quotaline/internal/route
            - github.com/quotaline/quotaline/internal/model
            - github.com/quotaline/quotaline/internal/wire
            - github.com/quotaline/quotaline/internal/cli/accesslog
        live-state:
          files: ["**/internal/check/catalog/*", "**/internal/check/usage/*", "**/internal/auth/*", "**/internal/jobs/fleet/*", "**/internal/check/metrics/*", "**/internal/jobs/checkpoint/*", "!$test"]
          list-mode: lax
          deny: *project
          allow:
            - github.com/quotaline/quotaline/limiter
            - github.com/quotaline/quotaline/internal/wire
            - github.com/quotaline/quotaline/internal/model
            - github.com/quotaline/quotaline/internal/jobs/periodic
            - github.com/quotaline/quotaline/internal/storage/postgres
        deciding:
          files: ["**/internal/check/enforce/*", "!$test"]
          list-mode: lax
          deny: *project
          allow:
            - github.com/quotaline/quotaline/limiter
            - github.com/quotaline/quotaline/internal/route
            - github.com/quotaline/quotaline/internal/wire
            - github.com/quotaline/quotaline/internal/model
            - github.com/quotaline/quotaline/internal/check/catalog
            - github.com/quotaline/quotaline/internal/check/usage
            - github.com/quotaline/quotaline/internal/check/metrics
        alerts:
          files: ["**/internal/jobs/alerts/*", "!$test"]
          list-mode: lax
          deny: *project
          allow:
            - github.com/quotaline/quotaline/limiter
            - github.com/quotaline/quotaline/internal/wire
            - github.com/quotaline/quotaline/internal/model
            - github.com/quotaline/quotaline/internal/jobs/periodic
            - github.com/quotaline/quotaline/internal/storage/postgres
            - github.com/quotaline/quotaline/internal/check/catalog
            - github.com/quotaline/quotaline/internal/check/enforce
        reads-and-writes:
          files: ["**/internal/write/control/*", "**/internal/read/report/*", "!$test"]
          deny:
            - {pkg: github.com/quotaline/quotaline/internal/write/control, desc: control and report stand side by side}
            - {pkg: github.com/quotaline/quotaline/internal/read/report, desc: control and report stand side by side}
            - {pkg: github.com/quotaline/quotaline/internal/app/demo, desc: a package imports only the layers below it}
            - {pkg: github.com/quotaline/quotaline/handlers, desc: a package imports only the layers below it}
            - {pkg: github.com/quotaline/quotaline/web, desc: a package imports only the layers below it}
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofumpt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/quotaline/quotaline]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
