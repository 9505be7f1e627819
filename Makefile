# CMake and Ninja do the building. Each target first installs what it lacks (scripts/packages.txt).
PYTHON = /usr/bin/python3
# Many tests sleep, so there are more workers than cores.
PYTEST = $(PYTHON) -m pytest --numprocesses $$(($$(nproc) + 2))
# Real processes on a shared machine can miss their moment. Each second try is listed at the end.
RETRY = --reruns 1 -raR

.PHONY: all arm64 test-arm64 demo test stress fuzz bench lint format clean
.PHONY: built install uninstall package prove
.NOTPARALLEL:

all:
	@scripts/install-packages build node
	@$(MAKE) --no-print-directory --silent node_modules/.libraries
	@test -f build/build.ninja || cmake -GNinja -B build
	@ninja -C build

# The libraries are those of the group build, which are the packages whose names end in -dev.
arm64:
	@scripts/install-packages build node
	@$(MAKE) --no-print-directory --silent node_modules/.libraries
	@scripts/fetch-foreign arm64 build/foreign/arm64-proclens --with-dependencies \
		$$(awk '$$1 == "build" && $$2 ~ /^(lib.*|zlib1g)-dev$$/ { print $$2 }' scripts/packages.txt)
	@test -f build/arm64/build.ninja || cmake -GNinja -B build/arm64 --toolchain cmake/arm64.cmake
	@ninja -C build/arm64

test-arm64: all arm64
	@scripts/install-packages test
	$(PYTHON) -m pytest tests/cross_built.py

demo:
	@scripts/install-packages build node demo
	@$(MAKE) --no-print-directory all
	@scripts/demo

PREFIX ?= /usr/local
# Only bash expands the tilde of PREFIX=~/.local.
prefix = $(PREFIX:~/%=$(HOME)/%)
# Under sudo the owner does the building, so that the checkout gains no file of root's.
OWNER = $(shell stat --format %U $(firstword $(wildcard build/build.ninja) .))
AS_OWNER = $(if $(filter 0,$(shell id -u)),$(if $(filter-out root UNKNOWN,$(OWNER)),runuser -u $(OWNER) --))

built:
	@test -f build/proclens || $(AS_OWNER) $(MAKE) --no-print-directory all
	@$(AS_OWNER) ninja -C build

install: built
	@umask 022 && DESTDIR="$(DESTDIR)" cmake --install build --prefix "$(prefix)/"

uninstall:
	cd "$(DESTDIR)$(prefix)/" && rm -rf bin/proclens include/proclens.h share/doc/proclens \
		share/man/man1/proclens.1 share/bash-completion/completions/proclens \
		share/zsh/site-functions/_proclens share/fish/vendor_completions.d/proclens.fish

package: built
	@scripts/install-packages package
	@scripts/package build build

prove: package
	@scripts/install-packages prove
	scripts/prove $(or $(FOLDER),/var/tmp/proclens-prove) $(STEPS)

test:
	@scripts/install-packages build demo test node
	@$(MAKE) --no-print-directory node_modules/.tools all
	ninja -C build unit-tests
	@test -f build/sanitize/build.ninja || cmake -GNinja -B build/sanitize -DSANITIZE=ON
	ninja -C build/sanitize all unit-tests
	cache=$$(mktemp -d) && trap 'rm -rf "$$cache"' EXIT && export PROCLENS_TEST_CACHE="$$cache" && \
	PROCLENS_BUILD=build $(PYTEST) $(RETRY) && \
	PROCLENS_BUILD=build/sanitize PROCLENS_READER=build/proclens $(PYTEST) $(RETRY) -m "not once"

bench:
	@scripts/install-packages build node demo bench
	@$(MAKE) --no-print-directory node_modules/.tools all
	$(PYTHON) bench/run.py

stress:
	@scripts/install-packages build demo test node
	@$(MAKE) --no-print-directory all
	PROCLENS_ATTACH_CYCLES=200 $(PYTEST) tests/test_heap_attach.py
	PROCLENS_KILLS=1000 PROCLENS_SCRIBBLE_SEEDS=20 $(PYTEST) tests/test_kills.py tests/test_untrusted.py

fuzz:
	@scripts/install-packages build demo test node fuzz
	@$(MAKE) --no-print-directory all
	@test -f build/fuzz/build.ninja || cmake -GNinja -B build/fuzz -DFUZZ=ON \
		-DCMAKE_C_COMPILER=clang -DCMAKE_C_COMPILER_LAUNCHER=ccache
	ninja -C build/fuzz fuzzer
	$(PYTHON) tests/fuzz/run.py $(FUZZ_TARGETS)

lint format:
	@scripts/install-packages build lint node
	@$(MAKE) --no-print-directory node_modules/.tools all
	@scripts/$@

# The page needs only its libraries. Tests and linters need the tools too.
NPM_INSTALL = npm ci --ignore-scripts --no-audit --no-fund

node_modules/.libraries: package-lock.json
	$(NPM_INSTALL) --omit=dev
	@touch $@

node_modules/.tools: package-lock.json
	$(NPM_INSTALL)
	@touch $@ node_modules/.libraries

clean:
	rm -rf build node_modules
