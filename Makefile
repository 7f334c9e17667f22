# Only Go is needed. Servers and tools are built into .tools on first use.

TOOLS := $(CURDIR)/.tools/bin
export PATH := $(TOOLS):$(PATH)
export CGO_ENABLED := 0
# The linter caches findings with their paths, so another checkout's can outlive its files.
export GOLANGCI_LINT_CACHE := $(CURDIR)/.tools/lint-cache

# The newest tag, or for a build between tags a version that sorts by commit date.
TAG := $(shell git describe --tags --match 'v[0-9]*' 2>/dev/null)
COMMITTED := $(shell TZ=UTC git log -1 --format=%cd --date=format-local:%Y%m%d.%H%M%S 2>/dev/null)
export VERSION ?= $(if $(TAG),$(subst -,+,$(TAG:v%=%)),0.0.0+$(or $(COMMITTED),source))

BUILD := go build -ldflags '-s -w -X main.release=$(VERSION)'
ARCHITECTURES := amd64 arm64

.PHONY: build test soak bench lint deb vmtest completions copyright clean

build:
	$(BUILD) -o softsensor ./cmd/softsensor

test: $(TOOLS)/influxd
	go test -json -timeout 30m ./... | go run ./sensor/testbed/summary

soak: $(TOOLS)/influxd
	SOFTSENSOR_SOAK=1 go test -count 1 -timeout 3h -v -run 'Kill|Soak' ./...

bench: $(TOOLS)/influxd
	go test -p 1 -timeout 1h -run '^$$' -bench . -benchmem ./...

lint:
	go vet ./...
	golangci-lint run ./...

deb: $(ARCHITECTURES:%=deb-%)

deb-%: $(TOOLS)/nfpm completions copyright
	GOOS=linux GOARCH=$* $(BUILD) -trimpath -o dist/$*/softsensor ./cmd/softsensor
	rm -f dist/*_$*.deb
	GOARCH=$* $(TOOLS)/nfpm package --config deploy/nfpm.yaml --packager deb --target dist/

# Not part of CI: it needs root, debootstrap and qemu-system-x86, and takes some minutes.
vmtest: deb-amd64
	deploy/vmtest/run dist/softsensor_*_amd64.deb

completions: build
	mkdir -p dist/completions
	for shell in bash zsh fish; do ./softsensor completion $$shell >dist/completions/$$shell || exit; done

# The binary holds other people's code, so the package carries their licences after its own.
copyright:
	mkdir -p dist
	{ echo "Go $$(go env GOROOT)"; echo uPlot sensor/chart/assets/uplot; \
	  go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}' ./cmd/softsensor | sort -u; } | \
	while read -r name dir; do \
		printf '\n===== %s\n\n' "$$name"; \
		find "$$dir" -maxdepth 1 -type f \( -iname 'licen[cs]e*' -o -iname 'notice*' -o -iname 'copying*' -o -name 'e[dp]l-v*' \) ! -name '*.go' | sort | xargs cat; \
	done | cat LICENSE - >dist/copyright

clean:
	rm -rf softsensor dist

$(TOOLS)/influxd:
	GOBIN=$(TOOLS) go install github.com/influxdata/influxdb/cmd/influxd@v1.8.10

$(TOOLS)/nfpm:
	GOBIN=$(TOOLS) go install github.com/goreleaser/nfpm/v2/cmd/nfpm@v2.48.0
