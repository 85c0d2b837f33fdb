TEMPL := .tools/templ-v0.3.1118/templ
LINT  := .tools/golangci-lint-v2.15.0/golangci-lint

.PHONY: test lint

## test: run every test against real servers, with the race detector
test:
	@scripts/install postgres redis
	go test -race ./...

## lint: check style, types and import rules
lint: $(LINT)
	go vet ./...
	$(LINT) run

.tools/templ-%/templ:
	GOBIN=$(abspath $(@D)) go install github.com/a-h/templ/cmd/templ@$*

.tools/golangci-lint-%/golangci-lint:
	GOBIN=$(abspath $(@D)) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$*
