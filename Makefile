VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
LDFLAGS := -X snapup/internal/platform/config.Version=$(VERSION)
GOLANGCI_LINT ?= .tools/golangci-lint
PACKAGES ?= ./...
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
RACE ?= -race

# The test cache is off because it cannot tell which servers a test ran on, and vet is off because the linter runs it.
# Without the GORACE setting, the race detector would sleep for a second at the end of each package.
GO_TEST = CGO_ENABLED=$(if $(RACE),1,0) GORACE="atexit_sleep_ms=0 $$GORACE" \
	go test $(RACE) -count=1 -vet=off -timeout 20m
SETUP_TESTS = scripts/setup.sh test $(if $(RACE),race)

# Most packages run two at once, with three tests each. With more, the servers of a small machine miss their deadlines.
TOGETHER := -p 2 -parallel 3
# In a whole run these have the machine to themselves, since each of their tests starts many processes or fills a core.
HEAVY_PACKAGES := snapup/internal/ops/drill snapup/internal/testing/topology snapup/model snapup/web/browser
ALONE := -p 1 -parallel 2
IS_WHOLE_RUN = $(filter ./...,$(PACKAGES))
TEST_PACKAGES = $(if $(IS_WHOLE_RUN),$(filter-out $(HEAVY_PACKAGES),$(shell go list ./...)),$(PACKAGES))
# These are the packages whose tests start servers but no browser.
STORAGE_PACKAGES = $(shell go list -f '{{.ImportPath}} {{.TestImports}} {{.XTestImports}}' $(PACKAGES) | \
	awk '/snapup\/internal\/(testing\/testkit|dev\/localstack)/ && !/chromedp/ { print $$1 }')

# install_npm installs a folder's npm packages, unless they are newer than its lockfile.
install_npm = cd $(1) && { [ node_modules/.package-lock.json -nt package-lock.json ] || npm ci --no-audit --no-fund; }
# The tests in this folder check the payment clients against the providers' SDKs for Node.js.
PAYMENT_SDKS := internal/testing/paysdk

# scripts/setup.sh installs Redis 8.8 and MySQL 8.4 here.
NEWER_BIN := $(CURDIR)/.tools/servers/newer/bin
ON_NEWER_SERVERS := SNAPUP_REDIS_SERVER='$(NEWER_BIN)/redis-server' SNAPUP_MYSQL_SERVER='$(NEWER_BIN)/mysqld'
# These cover the migrations, the released formats, the Lua scripts and the SQL of selling and of erasing.
# The skipped tests are crowds and failovers, which take long and use no further command or statement.
NEWER_PACKAGES := ./internal/testing/... ./internal/commerce/... ./internal/ops/courseimport ./internal/platform/stream \
	./internal/ops/privacy ./internal/reviews/moderation
NEWER_SKIPPED := Failover|AnotherMasterOfTheClusterIsDown|AStreamMoves|TenThousandBuyers|MadeUpTokens|RandomOperations

SHELL := bash
export CGO_ENABLED ?= 0
# With the same flags everywhere, the linter, the build and the tests share Go's cache of compiled packages.
export GOFLAGS += -trimpath
# Inlining makes the compiler generate thousands of go-redis's methods anew in each package, which doubles its time.
# The checks go without it in Snapup's own packages, except in httpapi, whose tests count allocations.
lint test test-newer test-storage: export GOFLAGS += -gcflags=snapup/...=-l -gcflags=snapup/internal/httpapi=
# Where scripts/setup.sh puts programs that come from conda-forge.
export PATH := $(PATH):/usr/sbin:$(CURDIR)/.tools/node/bin:$(CURDIR)/.tools/shellcheck/bin:$(CURDIR)/.tools/nginx/bin

.PHONY: help run build test test-newer test-long test-storage test-install dist lint bench setup

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "make %-13s %s\n", $$1, $$2 }' Makefile

run: build ## Start Redis, MySQL, the API and a worker, with a demo sale
	@scripts/setup.sh run
	@exec bin/snapup dev $(ARGS)

build: ## Write bin/api, bin/order-worker and bin/snapup
	CGO_ENABLED=0 go build -trimpath -ldflags '$(LDFLAGS)' -o bin/ ./cmd/...

test: ## Run all but the long tests, under the race detector; PACKAGES= and ARGS= narrow it
	@$(SETUP_TESTS)
	@$(call install_npm,$(PAYMENT_SDKS))
	$(GO_TEST) $(TOGETHER) $(TEST_PACKAGES) $(ARGS)
	$(if $(IS_WHOLE_RUN),$(GO_TEST) $(ALONE) $(HEAVY_PACKAGES) $(ARGS))

test-newer: ## Run a selection of the tests on Redis 8.8 and MySQL 8.4
	@$(SETUP_TESTS) newer
	@$(call install_npm,$(PAYMENT_SDKS))
	$(ON_NEWER_SERVERS) $(GO_TEST) $(TOGETHER) -skip '$(NEWER_SKIPPED)' $(NEWER_PACKAGES) $(ARGS)

test-long: ## Run every test, the long ones too, and then the storage tests again on Redis 8.8 and MySQL 8.4
	@$(SETUP_TESTS) newer
	@$(call install_npm,$(PAYMENT_SDKS))
	$(GO_TEST) $(TOGETHER) -tags long $(TEST_PACKAGES) $(ARGS)
	$(if $(IS_WHOLE_RUN),$(GO_TEST) $(ALONE) -tags long $(HEAVY_PACKAGES) $(ARGS))
	$(ON_NEWER_SERVERS) $(GO_TEST) $(TOGETHER) -tags long -skip Installed $(STORAGE_PACKAGES) $(ARGS)

test-storage: ## Run the tests that use Redis or MySQL and no browser
	@$(SETUP_TESTS)
	$(GO_TEST) $(TOGETHER) $(STORAGE_PACKAGES) $(ARGS)

test-install: ## Run a sale from `go install` of the last commit, and one from this platform's archive
	@$(SETUP_TESTS)
	$(GO_TEST) -tags long -run Installed ./deploy $(ARGS)

dist: ## Write release archives and checksums to dist/; PLATFORMS= narrows it
	scripts/dist.sh '$(VERSION)' dist $(PLATFORMS)

lint: ## Check the Go, shell and JavaScript sources
	@scripts/setup.sh lint
	$(GOLANGCI_LINT) run $(PACKAGES)
	shellcheck scripts/*.sh .ci/run
	$(call install_npm,web) && npm run lint
	$(call install_npm,$(PAYMENT_SDKS)) && npm run lint

bench: build ## Measure speed on private servers; ARGS=--help lists the flags
	@scripts/setup.sh bench
	@go run -trimpath ./bench $(ARGS)

setup: ## Install all that the other targets need, except the newer servers
	@scripts/setup.sh test $(if $(RACE),race) lint bench
	@$(call install_npm,$(PAYMENT_SDKS))
