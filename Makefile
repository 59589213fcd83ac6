SHELL := bash
.SHELLFLAGS := -euo pipefail -c
.DEFAULT_GOAL := help

export CGO_ENABLED ?= 0

CONTROLLER_TOOLS_VERSION := v0.22.0
GOLANGCI_LINT_VERSION := v2.14.0

# Tools are built once per user, outside go.mod, so that they constrain nobody who imports Tideway.
TOOLS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/tideway/tools
CONTROLLER_GEN := $(TOOLS)/controller-tools-$(CONTROLLER_TOOLS_VERSION)/controller-gen
GOLANGCI_LINT := $(TOOLS)/golangci-lint-$(GOLANGCI_LINT_VERSION)/golangci-lint

.PHONY: help build demo test test-unit lint generate verify

help: ## List these targets.
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / {printf "  make %-10s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

build: ## Build bin/tideway and bin/tidectl.
	go build -o bin/ ./cmd/...

demo: build ## Start a local fleet and watch a cron rule scale a workload across it.
	@bin/tidectl sandbox demo

# The end-to-end tests build the programs as they run, so a cached result would miss a change to those.
test: ## Run every test; the end-to-end ones start a fleet of their own.
	go test -count=1 -p 1 -timeout 20m ./...

test-unit: ## Run the tests outside test/, which take seconds.
	go test ./apis/... ./pkg/...

lint: $(GOLANGCI_LINT) ## Run golangci-lint and go vet on all code.
	$(GOLANGCI_LINT) run ./...
	go vet ./...

generate: $(CONTROLLER_GEN) ## Regenerate deep-copy code, CRDs, RBAC and the command reference.
	rm -f artifacts/crds/*.yaml
	$(CONTROLLER_GEN) object crd:allowDangerousTypes=true paths=./apis/... output:crd:dir=artifacts/crds
	rm -f artifacts/crds/operator.tideway.io_*
	CONTROLLER_GEN=$(CONTROLLER_GEN) go generate ./...

verify: ## Fail if generated files, go.mod or formatting are out of date.
	hack/verify

$(CONTROLLER_GEN):
	GOBIN=$(@D) go install sigs.k8s.io/controller-tools/cmd/controller-gen@$(CONTROLLER_TOOLS_VERSION)

$(GOLANGCI_LINT):
	GOBIN=$(@D) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_LINT_VERSION)
