TEMPL := .tools/templ-v0.3.1118/templ
LINT  := .tools/golangci-lint-v2.15.0/golangci-lint
TRAEFIK := $(abspath .tools/traefik)

.PHONY: run build generate test test-compat bench bench-pages lint

# Starts the demo on a private Postgres and Redis, installing them if need be.
run: build
	@scripts/install postgres redis
	bin/quotaline serve --demo --data-dir .data

build:
	go build -o bin/ ./cmd/quotaline

# Rewrites the Go code of the templ views.
generate: $(TEMPL)
	$(TEMPL) fmt -log-level warn web
	$(TEMPL) generate -log-level warn -path web

# Runs every test against real servers, with the race detector.
test:
	@scripts/install postgres redis curl chromium nginx caddy node python3
	go test -race ./...
	@# The test cache cannot see the sources of the binary that these build.
	go -C internal/e2e test -race -count=1 ./...

# Runs the documented Traefik configuration. Debian has no Traefik, so this takes
# it from the PATH, or else from conda-forge with micromamba.
test-compat:
	@scripts/install postgres redis
	@command -v traefik >/dev/null || test -x $(TRAEFIK)/bin/traefik || \
		micromamba create --yes --quiet --prefix $(TRAEFIK) --override-channels --channel conda-forge traefik
	PATH="$$PATH:$(TRAEFIK)/bin" go -C internal/e2e test -race -count=1 -tags compat -run Traefik ./layers

# Takes five minutes, during which nothing else should run.
bench:
	@scripts/install postgres redis
	go -C internal/e2e run ./bench

# Times every page on 100,000 keys and ten million usage rows, which take five
# minutes to write, and then how late a live page is.
bench-pages:
	@scripts/install postgres redis
	go -C internal/e2e run ./pagebench

lint: $(TEMPL) $(LINT)
	$(TEMPL) generate -log-level warn -path web -check
	go vet ./...
	$(LINT) run
	cd internal/e2e && go vet ./... && $(abspath $(LINT)) run

.tools/templ-%/templ:
	GOBIN=$(abspath $(@D)) go install github.com/a-h/templ/cmd/templ@$*

.tools/golangci-lint-%/golangci-lint:
	GOBIN=$(abspath $(@D)) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$*
