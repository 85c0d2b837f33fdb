TEMPL := .tools/templ-v0.3.1118/templ
LINT  := .tools/golangci-lint-v2.15.0/golangci-lint
CONDA := $(abspath .tools/conda)

TARGETS := linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
# The rows of chaos and bench to run, as a pattern.
ROWS := .
# Scales the length of every trial of bench.
PACE := 1
# The check port of the demo.
CHECK_LISTEN := 127.0.0.1:8081

# Tests often wait for a server, so more packages run at once than there are cores. The race detector
# would otherwise sleep for a second at the end of each package. `make lint` runs go vet.
GO_TEST := GORACE=atexit_sleep_ms=0 go test -race -vet=off -timeout 30m -p $$(($$(getconf _NPROCESSORS_ONLN) + 2))
# These tests need very large inputs or thousands of requests, so test-e2e runs them instead of test.
SLOW_TESTS := TestRefusalsStaySmall|TestRefusalsOfHugeForms|TestClientsThatStall|TestExportHasEveryAccount
SLOW_TESTS := $(SLOW_TESTS)|TestPreviewAgreesWithAReplay|TestPreviewOfManyAccounts|TestGitHubGivesItsNumbers|TestLLMGivesItsNumbers
SLOW_TESTS := $(SLOW_TESTS)|TestRequestsAreSortedByTime|TestLinesFarOutOfOrder|TestTheLimitThatASubjectNeeds
SLOW_TESTS := $(SLOW_TESTS)|TestErrorsInALongFile|TestALongValueIsTruncated|TestASyntaxErrorNamesItsOwnLine
SLOW_TESTS := $(SLOW_TESTS)|TestCopiesThatFindNoRoom|TestADividedRuleHoldsNothingMore|TestAFloodOfAddresses
SLOW_TESTS := $(SLOW_TESTS)|TestADateIsADayInTheAccountsZone|TestTheBillEqualsANaiveOne|TestAThousandSignUps

.PHONY: run build dist fixture generate test test-e2e test-compat chaos bench bench-pages bench-upgrade bench-memory lint

# Starts the demo on a private Postgres and Redis, installing them if need be.
run: build
	@scripts/install postgres redis
	bin/quotaline serve --demo --data-dir .data --check-listen $(CHECK_LISTEN)

build:
	go build -o bin/ ./cmd/quotaline

# Builds a release into dist/.
dist:
	@scripts/install dpkg-deb
	rm -rf dist
	scripts/dist dist $(TARGETS)

# Saves what this build stores, for every later one to open. See CONTRIBUTING.md.
fixture:
	@scripts/install postgres redis
	go test ./internal/app -count=1 -run TestOpeningWhatThisBuildStores -release $(or $(RELEASE),$(error name it, as in RELEASE=v0.1.0))

# Rewrites the Go code of the templ views.
generate: $(TEMPL)
	$(TEMPL) fmt -log-level warn web
	$(TEMPL) generate -log-level warn -path web

# Tests the library and complete instances on real Postgres and Redis. The Redis store's tests mostly
# wait, so they start first.
test:
	@scripts/install postgres redis curl node python3
	$(GO_TEST) -skip '$(SLOW_TESTS)' ./limiter/redisstore ./...

# Runs SLOW_TESTS, the check handlers' tests again on the check port, the Stripe example's, and those of the built binary.
test-e2e:
	@scripts/install postgres redis pgbouncer curl chromium nginx caddy node python3 jq
	$(GO_TEST) -run '$(SLOW_TESTS)' ./...
	$(GO_TEST) ./handlers/check -check-port
	cd examples/stripe && $(GO_TEST) ./...
	@# The test cache cannot see the sources of the binary that these build.
	go -C internal/testing/e2e test -race -timeout 30m -count=1 ./...

# Runs the documented Traefik configuration, mail to Mailpit, the store on Valkey and the newest Redis, the alert
# rules, the validation of the Compose and Envoy files, the Helm chart on a Kubernetes API server, and lintian on the
# Debian package. What Debian lacks comes from conda-forge, by micromamba.
test-compat: $(addprefix $(CONDA)/,traefik mailpit docker-compose valkey-server redis-server kubernetes-helm kubernetes-server etcd)
	@scripts/install postgres redis nginx chromium promtool dpkg-deb lintian
	PATH="$(CONDA)/traefik/bin:$(CONDA)/mailpit/bin:$(CONDA)/docker-compose/bin:$$PATH" \
		go -C internal/testing/e2e test -race -count=1 -tags compat -run 'Traefik|Mailpit|ComposeAccepts' ./layers
	PATH="$(CONDA)/kubernetes-helm/bin:$(CONDA)/kubernetes-server/bin:$(CONDA)/etcd/bin:$$PATH" \
		go -C internal/testing/e2e test -race -count=1 -tags compat ./helm
	go -C internal/testing/e2e/envoy test -count=1
	@for server in valkey-server redis-server; do ( \
		PATH="$(CONDA)/$$server/bin:$$PATH"; redis-server --version && go test -race -count=1 ./limiter/redisstore \
	) || exit; done
	promtool test rules docs/prometheus/alerts_test.yml
	rm -rf bin/lintian
	scripts/dist bin/lintian linux/amd64
	lintian --fail-on error,warning bin/lintian/*.deb

# Takes six minutes, during which nothing else should run. ROWS=Faults/frozen picks a row.
chaos:
	@scripts/install postgres redis
	go -C internal/testing/e2e/chaos test -timeout 30m -run '$(ROWS)' -full

# Takes about 90 minutes, during which nothing else should run. ROWS=Exact picks one row.
bench:
	@scripts/install postgres redis
	cd internal/testing/e2e/bench && go test -v -run '^$$' -bench '$(ROWS)' -benchtime 1x -timeout 3h -pace $(PACE)

# Times every page on 100,000 keys and ten million usage rows, which take several
# minutes to write, and then how late a live page is.
bench-pages:
	@scripts/install postgres redis
	go -C internal/testing/e2e run ./pagebench

# Times a rolling upgrade from the first release under load, on 100,000 keys and 11 million usage rows.
bench-upgrade:
	@scripts/install postgres redis nginx
	go -C internal/testing/e2e/release test -run '^$$' -bench RollingUpgrade -benchtime 1x -timeout 1h

# Measures a server's peak memory for the largest requests, valid and not. It needs Linux.
bench-memory:
	@scripts/install postgres redis
	go -C internal/testing/e2e/process test -run '^$$' -bench '$(ROWS)' -benchtime 1x -timeout 1h

lint: $(TEMPL) $(LINT)
	$(TEMPL) generate -log-level warn -path web -check
	go vet ./...
	$(LINT) run
	cd internal/testing/e2e && go vet ./... && $(abspath $(LINT)) run
	cd examples/stripe && go vet ./... && $(abspath $(LINT)) run

.tools/templ-%/templ:
	GOBIN=$(abspath $(@D)) go install github.com/a-h/templ/cmd/templ@$*

.tools/golangci-lint-%/golangci-lint:
	GOBIN=$(abspath $(@D)) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$*

$(CONDA)/%:
	micromamba create --yes --quiet --prefix $@ --override-channels --channel conda-forge $*
