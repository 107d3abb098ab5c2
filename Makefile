# Each target installs what it needs into CACHE. It starts from Rust, a C++ compiler, make and Python 3.

CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/backtrail
PREFIX ?= $(HOME)/.local
export CARGO_TARGET_DIR ?= $(CURDIR)/target

# The version of libtorch is the one that the tch crate asks for.
TORCH = 2.13.0
OWN_TORCH = $(CACHE)/libtorch-$(TORCH)
# A LIBTORCH that the user has set wins.
export LIBTORCH ?= $(OWN_TORCH)
export RABBITMQ = $(CACHE)/rabbitmq
HAS_TORCH = $(if $(filter $(OWN_TORCH),$(LIBTORCH)),$(OWN_TORCH)/.done)
PYTHON = $(CACHE)/python/bin/python
export DUCKDB_PYTHON = $(PYTHON)
# Give this stamp a new name whenever its packages change, so that an existing cache is filled again.
HAS_PYTHON = $(CACHE)/python/.done-2
PEERS = $(CACHE)/peers/bin/python
DEBUG = $(CARGO_TARGET_DIR)/debug
RELEASE = $(CARGO_TARGET_DIR)/release
BUILD = --locked --features predict
DIST = backtrail-$(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)-$(shell uname -m)

.PHONY: demo test debug release install dist try-install accept experiment bench libtorch
.NOTPARALLEL:

demo: debug
	PATH="$(DEBUG):$$PATH" sh scripts/demo.sh demo

test: $(HAS_TORCH) $(RABBITMQ)/.done $(HAS_PYTHON)
	cargo fmt --check
	cargo clippy $(BUILD) --all-targets -- -D warnings
	$(PYTHON) -m ruff check --no-cache scripts benches
	$(PYTHON) -m ruff format --no-cache --check scripts benches
	$(PYTHON) -m mypy --cache-dir $(CACHE)/mypy
	sh scripts/debian.sh chromium
	cargo test $(BUILD)

debug: $(HAS_TORCH)
	cargo build $(BUILD) --bins --examples

release: $(HAS_TORCH)
	cargo build $(BUILD) --release

install: release
	sh scripts/install.sh "$(RELEASE)" "$(PREFIX)"

dist: release
	rm -rf dist/$(DIST)
	sh scripts/install.sh "$(RELEASE)" dist/$(DIST)
	tar -C dist -czf dist/$(DIST).tar.gz $(DIST)
	rm -rf dist/$(DIST)

try-install: dist
	sh scripts/try_install.sh dist/$(DIST).tar.gz

# The checks on public data that the project may not hold: make accept DATA=FOLDER
accept: release debug $(CACHE)/peers/.done
	sh scripts/debian.sh maude
	JAVA_HOME=$(CACHE)/peers/lib/jvm $(PEERS) scripts/accept.py "$(RELEASE)/backtrail" "$(DEBUG)/examples" "$(DATA)" $(ONLY)

experiment: debug
	for system in shopping signing; do folder=$$(mktemp -d) && \
	  "$(DEBUG)/examples/$$system" "$$folder" --experiment specs/$$system.toml && rm -r "$$folder" || exit 1; done

# make bench [ONLY="query check"] [DATA=FOLDER]; the rows on public data need DATA.
bench: release $(CACHE)/peers/.done $(RABBITMQ)/.done
	sh scripts/debian.sh spin
	rustc --edition 2024 -O benches/data.rs -o "$(RELEASE)/bench-data"
	$(PEERS) benches/run.py "$(RELEASE)" "$(CACHE)/bench" "$(DATA)" $(ONLY)

# Prints the folder that LIBTORCH must name for `cargo install --features predict`.
libtorch: $(HAS_TORCH)
	@echo $(LIBTORCH)

$(HAS_PYTHON):
	python3 -m venv $(@D)
	$(PYTHON) -m pip install --quiet py-rattler==0.30.* ruff==0.17.* mypy==2.5.* duckdb==2.0.*
	touch $@

$(OWN_TORCH)/.done: | $(HAS_PYTHON)
	$(PYTHON) scripts/conda_install.py $(@D) 'libtorch ==$(TORCH) cpu*'
	touch $@

$(RABBITMQ)/.done: | $(HAS_PYTHON)
	$(PYTHON) scripts/conda_install.py $(@D) 'rabbitmq-server 4.*'
	touch $@

$(CACHE)/peers/.done: | $(HAS_PYTHON)
	$(PYTHON) scripts/conda_install.py $(@D) 'python 3.13.*' pip pytorch-cpu 'openjdk 21.*' ripgrep
	$(PEERS) -m pip install --quiet duckdb polars drain3 pika pyspark numpy pytz
	touch $@
