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
    # Imports point one way. docs/reference/architecture.md lists the layers.
    depguard:
      rules:
        standard-library-only:
          files: ["**/internal/route/*", "**/internal/periodic/*", "!$test"]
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
            - {pkg: github.com/quotaline/quotaline, desc: the library must not depend on the server}
            - {pkg: github.com/jackc/pgx, desc: the library must not depend on Postgres}
          allow:
            - github.com/quotaline/quotaline/limiter
            - github.com/quotaline/quotaline/internal/wire
            - github.com/quotaline/quotaline/internal/route
        model:
          files: ["**/internal/model/*", "**/internal/describe/*", "!$test"]
          list-mode: strict
          allow:
            - $gostd
            - github.com/agnivade/levenshtein
            - github.com/dustin/go-humanize
            - golang.org/x/text/currency
            - github.com/quotaline/quotaline/limiter$
            - github.com/quotaline/quotaline/internal/route
            - github.com/quotaline/quotaline/internal/model
          deny:
            - {pkg: net/http, desc: the domain does not know HTTP}
        storage:
          files: ["**/internal/storage/**", "!$test"]
          list-mode: lax
          deny: &project
            - {pkg: github.com/quotaline/quotaline, desc: a package imports only the layers below it}
          allow:
            - github.com/quotaline/quotaline/limiter$
            - github.com/quotaline/quotaline/migrations
            - github.com/quotaline/quotaline/internal/textsearch
            - github.com/quotaline/quotaline/internal/model
            - github.com/quotaline/quotaline/internal/describe
        outside-services:
          files: ["**/internal/email/*", "**/internal/sso/*", "!$test"]
          list-mode: lax
          deny: *project
          allow: [github.com/quotaline/quotaline/internal/model]
        check-path:
          files: ["**/internal/check/**", "!$test"]
          list-mode: lax
          deny: *project
          allow:
            - github.com/quotaline/quotaline/limiter
            - github.com/quotaline/quotaline/internal/route
            - github.com/quotaline/quotaline/internal/wire
            - github.com/quotaline/quotaline/internal/periodic
            - github.com/quotaline/quotaline/internal/model
            - github.com/quotaline/quotaline/internal/describe
            - github.com/quotaline/quotaline/internal/storage/postgres
            - github.com/quotaline/quotaline/internal/check
        checks-never-query:
          files: ["**/internal/check/enforce/*", "!$test"]
          deny:
            - {pkg: github.com/quotaline/quotaline/internal/storage, desc: a check reads only the catalog and the limiter}
        jobs-and-auth:
          files: ["**/internal/jobs/**", "**/internal/auth/*", "!$test"]
          list-mode: lax
          deny: *project
          allow:
            - github.com/quotaline/quotaline/limiter
            - github.com/quotaline/quotaline/internal/wire
            - github.com/quotaline/quotaline/internal/periodic
            - github.com/quotaline/quotaline/internal/model
            - github.com/quotaline/quotaline/internal/storage/postgres
            - github.com/quotaline/quotaline/internal/check
            - github.com/quotaline/quotaline/internal/jobs
            - github.com/quotaline/quotaline/internal/email
            - github.com/quotaline/quotaline/internal/sso
        write-path:
          files: ["**/internal/write/**", "!$test"]
          list-mode: lax
          deny: *project
          allow:
            - github.com/quotaline/quotaline/limiter
            - github.com/quotaline/quotaline/internal/wire
            - github.com/quotaline/quotaline/internal/model
            - github.com/quotaline/quotaline/internal/describe
            - github.com/quotaline/quotaline/internal/storage/postgres
            - github.com/quotaline/quotaline/internal/check
            - github.com/quotaline/quotaline/internal/jobs
            - github.com/quotaline/quotaline/internal/auth
            - github.com/quotaline/quotaline/internal/write
        read-path:
          files: ["**/internal/read/**", "!$test"]
          list-mode: lax
          deny: *project
          allow:
            - github.com/quotaline/quotaline/limiter
            - github.com/quotaline/quotaline/internal/wire
            - github.com/quotaline/quotaline/internal/periodic
            - github.com/quotaline/quotaline/internal/model
            - github.com/quotaline/quotaline/internal/describe
            - github.com/quotaline/quotaline/internal/storage/postgres
            - github.com/quotaline/quotaline/internal/check
            - github.com/quotaline/quotaline/internal/jobs
            - github.com/quotaline/quotaline/internal/textsearch
            - github.com/quotaline/quotaline/internal/write/configfile
            - github.com/quotaline/quotaline/internal/read
        command-line:
          files: ["**/internal/cli/**", "!$test"]
          list-mode: lax
          deny: *project
          allow:
            - github.com/quotaline/quotaline/limiter
            - github.com/quotaline/quotaline/internal/route
            - github.com/quotaline/quotaline/internal/wire
            - github.com/quotaline/quotaline/internal/model
            - github.com/quotaline/quotaline/internal/describe
            - github.com/quotaline/quotaline/internal/write/control
            - github.com/quotaline/quotaline/internal/write/configfile/yamltree
            - github.com/quotaline/quotaline/internal/cli
        http:
          files: ["**/handlers/**", "**/web/**", "!$test"]
          deny:
            - {pkg: github.com/quotaline/quotaline/internal/storage, desc: go through control or report}
            - {pkg: github.com/quotaline/quotaline/internal/app, desc: app wires the handlers}
            - {pkg: github.com/jackc/pgx, desc: go through control or report}
            - {pkg: github.com/redis/go-redis, desc: go through enforce}
        no-html:
          files: ["**/handlers/api/*", "**/handlers/check/*", "**/handlers/health/*", "**/handlers/httperr/*", "**/handlers/download/*", "!$test"]
          deny:
            - {pkg: github.com/quotaline/quotaline/handlers/page, desc: only the console and the portal render HTML}
            - {pkg: github.com/quotaline/quotaline/web, desc: only the console and the portal render HTML}
        test-support:
          files: ["$all", "!**/internal/testing/**", "!**/storetest/*", "!$test"]
          deny:
            - {pkg: github.com/quotaline/quotaline/internal/testing, desc: it is only for tests}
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
