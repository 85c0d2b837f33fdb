TEMPL := .tools/templ-v0.3.1118/templ
LINT  := .tools/golangci-lint-v2.15.0/golangci-lint

.PHONY: run build generate test bench lint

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
	@scripts/install postgres redis curl chromium
	go test -race ./...
	@# The test cache cannot see the sources of the binary that these build.
	go -C internal/e2e test -race -count=1 ./...

# Takes five minutes, during which nothing else should run.
bench:
	@scripts/install postgres redis
	go -C internal/e2e run ./bench

lint: $(TEMPL) $(LINT)
	$(TEMPL) generate -log-level warn -path web -check
	go vet ./...
	$(LINT) run
	cd internal/e2e && go vet ./... && $(abspath $(LINT)) run

.tools/templ-%/templ:
	GOBIN=$(abspath $(@D)) go install github.com/a-h/templ/cmd/templ@$*

.tools/golangci-lint-%/golangci-lint:
	GOBIN=$(abspath $(@D)) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$*
