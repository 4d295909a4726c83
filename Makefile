# `make` builds .build/hudifs. `make help` lists the other targets.
SHELL := bash
.SHELLFLAGS := -euo pipefail -c
.DELETE_ON_ERROR:

PREFIX ?= /usr/local
ARCHES ?= amd64 arm64
FUZZTIME ?= 10s
HUDIFS_TOOLS ?= $(HOME)/.cache/hudifs-tools
HUDIFS_SHARED ?= $(abspath ../shared)
export HUDIFS_TOOLS HUDIFS_SHARED
export CGO_ENABLED := 0

# The newest release in the changelog.
VERSION := $(shell grep -m1 -oE "[0-9]+\.[0-9]+\.[0-9]+" CHANGELOG.md)
LINK := -ldflags '-s -w -X main.version=$(VERSION)'
RELEASE_FLAGS ?= -trimpath
BUILD ?= .build
HUDIFS := $(BUILD)/hudifs

LINTER := $(HUDIFS_TOOLS)/golangci-lint-v2.16.0/golangci-lint
NFPM := $(HUDIFS_TOOLS)/nfpm-v2.49.1/nfpm

.PHONY: build demo test test-tools interop interop-full test-servers test-race soak fuzz lint bench \
	install package manuals go-tools clean help

build: ## Build .build/hudifs
	go build $(LINK) -o $(HUDIFS) ./cmd/hudifs

demo: build ## Mount a scratch lake, drop two files and compare the snapshots
	@PATH="$(abspath $(BUILD)):$$PATH" examples/demo.sh

test: ## Run the tests that need only Go and FUSE
	go test -count=1 ./...

test-tools: ## Test with Python readers, rsync, LibreOffice, real data and the packages
	mount-tests/python-env.sh >/dev/null
	mount-tests/tier.sh tools

interop: ## Test against Hudi on Spark
	mount-tests/interop/spark-env.sh >/dev/null
	mount-tests/tier.sh interop

interop-full: ## The same at full length
	mount-tests/interop/run.sh

test-servers: ## Test against MinIO, HDFS and HBase
	mount-tests/servers/run.sh mount-tests/tier.sh servers -p 6 -parallel 8

test-race: ## Run the concurrent readers against a mount under the race detector
	CGO_ENABLED=1 go test -race -count=1 -run Readers ./mount-tests

soak: ## Run the full-size form of the long tests
	go test -tags soak -timeout 3h ./...

# By default Go spends up to a minute shrinking each input that reaches new code.
fuzz: ## Fuzz every parser for FUZZTIME
	grep -roE --include='*_test.go' '^func Fuzz\w+' . | while IFS=': ' read -r file _ name; do \
		go test -run '^$$' -fuzz "^$$name$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 20x "$$(dirname "$$file")"; done

lint: $(LINTER) ## Run go vet, golangci-lint, ruff and mypy
	go vet -tags tools,interop,servers,soak ./...
	$(LINTER) run
	python=$$(mount-tests/python-env.sh); cd mount-tests; "$$python" -m ruff check .; "$$python" -m mypy

bench: build ## Time hudifs beside its peers; BENCH=--help shows the choices
	mount-tests/bench/run.sh $(HUDIFS) $(BENCH)

manuals: build
	cmd/hudifs/packaging/manuals.sh $(HUDIFS) $(BUILD)/share

install: manuals ## Install under PREFIX
	cmd/hudifs/packaging/stage.sh $(HUDIFS) $(BUILD)/share "$(PREFIX)" "$(DESTDIR)"

package: manuals $(NFPM) ## Build a tarball, a .deb and an .rpm for each of ARCHES
	for arch in $(ARCHES); do \
		GOARCH=$$arch go build $(RELEASE_FLAGS) $(LINK) -o $(HUDIFS)-$$arch ./cmd/hudifs; \
		cmd/hudifs/packaging/package.sh $(NFPM) $(BUILD) $(VERSION) $$arch; done

go-tools: $(NFPM) $(LINTER)

$(HUDIFS_TOOLS)/golangci-lint-%/golangci-lint:
	GOBIN=$(@D) go install -ldflags '-s -w' github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$*

$(HUDIFS_TOOLS)/nfpm-%/nfpm:
	GOBIN=$(@D) go install -ldflags '-s -w' github.com/goreleaser/nfpm/v2/cmd/nfpm@$*

clean: ## Remove what was built
	rm -rf $(BUILD)

help:
	@sed -nE 's/^([a-z-]+):.*## (.*)/\1\t\2/p' Makefile | expand -t 14
