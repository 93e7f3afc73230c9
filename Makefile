VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
LDFLAGS := -X snapup/internal/platform/config.Version=$(VERSION)
GOLANGCI_LINT ?= .tools/golangci-lint
PACKAGES ?= ./...
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64

# Each package starts servers of its own, so few run at once. The test cache
# cannot see which servers those are, so it is off.
GO_TEST := go test -trimpath -count=1 -p 2 -timeout 20m
TEST_IMPORTS := go list -f '{{.ImportPath}} {{.TestImports}} {{.XTestImports}}' $(PACKAGES)

SHELL := bash
export CGO_ENABLED ?= 0
# The linter then shares compiled packages with the build and the tests.
export GOFLAGS += -trimpath
# Where scripts/setup.sh puts programs that come from conda-forge.
export PATH := $(PATH):/usr/sbin:$(CURDIR)/.tools/node/bin:$(CURDIR)/.tools/shellcheck/bin:$(CURDIR)/.tools/nginx/bin

.PHONY: help run build test test-storage test-install dist lint bench setup

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "make %-13s %s\n", $$1, $$2 }' Makefile

run: build ## Start Redis, MySQL, the API and a worker, with a demo sale
	@scripts/setup.sh run
	@exec bin/snapup dev $(ARGS)

build: ## Write bin/api, bin/order-worker and bin/snapup
	CGO_ENABLED=0 go build -trimpath -ldflags '$(LDFLAGS)' -o bin/ ./cmd/...

test: ## Run every test; PACKAGES= and ARGS= narrow it
	@scripts/setup.sh test
	$(GO_TEST) $(PACKAGES) $(ARGS)

test-storage: ## Run the tests that use Redis or MySQL and no browser
	@scripts/setup.sh test
	$(GO_TEST) $$($(TEST_IMPORTS) | awk '/snapup\/internal\/(testing\/testkit|dev\/localstack)/ && !/chromedp/ { print $$1 }') $(ARGS)

test-install: ## Run a sale from `go install` of the last commit, and one from this platform's archive
	@scripts/setup.sh test
	$(GO_TEST) -tags install -run Installed ./deploy $(ARGS)

dist: ## Write release archives and checksums to dist/; PLATFORMS= narrows it
	scripts/dist.sh '$(VERSION)' dist $(PLATFORMS)

lint: ## Check the Go, shell and JavaScript sources
	@scripts/setup.sh lint
	$(GOLANGCI_LINT) run $(PACKAGES)
	shellcheck scripts/*.sh .ci/run
	cd web && npm ci --no-audit --no-fund && npm run lint

bench: build ## Measure speed on private servers; ARGS=--help lists the flags
	@scripts/setup.sh bench
	@go run -trimpath ./bench $(ARGS)

setup: ## Install all that the other targets need
	@scripts/setup.sh test lint bench
