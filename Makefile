# CMake and Ninja do the building. Each target first installs what it lacks (scripts/packages.txt).
PYTHON = /usr/bin/python3
PYTEST = $(PYTHON) -m pytest --numprocesses auto

.PHONY: all demo test bench lint format clean
.NOTPARALLEL:

all:
	@scripts/install-packages build
	@test -f build/build.ninja || cmake -GNinja -B build
	@ninja -C build

demo:
	@scripts/install-packages build demo
	@$(MAKE) --no-print-directory all
	@scripts/demo

test:
	@scripts/install-packages build demo test node
	@$(MAKE) --no-print-directory all node_modules
	ninja -C build unit-tests
	@test -f build/sanitize/build.ninja || cmake -GNinja -B build/sanitize -DSANITIZE=ON
	ninja -C build/sanitize all unit-tests
	PROCLENS_BUILD=build $(PYTEST)
	PROCLENS_BUILD=build/sanitize $(PYTEST)

bench:
	@scripts/install-packages build demo bench
	@$(MAKE) --no-print-directory all
	$(PYTHON) bench/run.py

lint format:
	@scripts/install-packages build lint node
	@$(MAKE) --no-print-directory all node_modules
	@scripts/$@

node_modules: package-lock.json
	npm ci --ignore-scripts --no-audit --no-fund
	@touch $@

clean:
	rm -rf build node_modules
