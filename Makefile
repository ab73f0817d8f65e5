.PHONY: build test test-full test-faults test-engines test-harnesses test-cluster lint demo bench soak smoke docs dist install clean

VERSION ?= $(shell git describe --tags --always --abbrev=12 --dirty 2>/dev/null || echo dev)
BINARY := .build/fr
PREFIX ?= $(HOME)/.local
# Each of these provides the real tools and a private Docker engine, and stops it afterwards.
TESTBED := integration/testbed/run
# Scenarios spend much of their time waiting for the engine.
PARALLEL ?= $$((2 * $$(getconf _NPROCESSORS_ONLN)))

build:
	cmd/build.sh '$(BINARY)' '$(VERSION)'

test:
	$(TESTBED) go test -count=1 -timeout 30m -parallel $(PARALLEL) $(TESTFLAGS) ./...

test-full: test-faults test-engines test-harnesses test-cluster

test-faults:
	$(TESTBED) go test -tags full -count=1 -timeout 30m -parallel $(PARALLEL) -run TestFaults $(TESTFLAGS) ./integration

# ENGINES names some of them, as in `make test-engines ENGINES='podman docker28'`.
test-engines:
	ENGINES='$(ENGINES)' integration/testbed/run-full -parallel $(PARALLEL) $(TESTFLAGS)

test-harnesses:
	$(TESTBED) integration/testbed/run-harnesses go test -tags full -count=1 -timeout 30m -run TestHarnesses $(TESTFLAGS) ./integration

test-cluster:
	$(TESTBED) integration/testbed/run-cluster \
		go test -tags full -count=1 -timeout 30m -parallel $(PARALLEL) -run TestCluster $(TESTFLAGS) ./integration

lint:
	integration/testbed/lint

demo: build
	integration/demo.sh .build/fr

CLUSTER_BENCH = $(TESTBED) integration/testbed/run-cluster go run ./integration/bench .build/fr cluster

# SUITES names some of them, as in `make bench SUITES='exec status'`.
bench: build
	$(if $(filter-out cluster,$(or $(SUITES),all)),$(TESTBED) go run ./integration/bench .build/fr $(filter-out cluster,$(SUITES)),true); \
		status=$$?; $(if $(filter cluster,$(or $(SUITES),cluster)),$(CLUSTER_BENCH),true) && exit $$status

soak:
	FR_SOAK_OPERATIONS=10000 $(TESTBED) go test -count=1 -timeout 3h -v -run TestSoak ./integration

smoke: build
	TARGETS=linux_$$(go env GOARCH) integration/dist.sh '$(VERSION)' .build/smoke
	integration/smoke/run .build/smoke/*.tar.gz

docs: build
	.build/fr manual markdown >docs/reference.md

dist: build
	integration/dist.sh '$(VERSION)' .build/dist

install: build
	integration/install.sh .build/fr '$(DESTDIR)$(patsubst ~/%,$(HOME)/%,$(PREFIX))'

clean:
	rm -rf .build
