BIN := .venv/bin
SUDO := $(if $(filter 0,$(shell id -u)),,sudo)

.PHONY: install redis run test lint starters bench soak

install: .venv/installed redis

.venv/installed: pyproject.toml constraints.txt
	python=$$(sh deploy/find-python.sh $(PYTHON)) && $$python -m venv .venv
	$(BIN)/pip install --quiet --no-compile --constraint constraints.txt --editable '.[train,s3,dev]'
	touch $@

redis:
	@command -v redis-server >/dev/null || command -v valkey-server >/dev/null || \
	if command -v apt-get >/dev/null; then $(SUDO) apt-get update -qq && $(SUDO) apt-get install -y -qq redis-server; \
	elif command -v dnf >/dev/null; then $(SUDO) dnf install -y redis; \
	elif command -v pacman >/dev/null; then $(SUDO) pacman -S --noconfirm valkey; \
	elif command -v brew >/dev/null; then brew install redis; \
	else echo "Install Redis 6.0 or later, or set NIGHTQUILL_REDIS_URL." >&2; exit 1; fi

run: install
	@exec $(BIN)/nightquill run

test: install
	$(BIN)/pytest --numprocesses 3 --dist loadfile

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# To build only some: make starters MODELS='story chat'
starters: install
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[starters]'
	$(BIN)/python -m trainers.starters $(MODELS)

bench: install
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[bench]'
	$(BIN)/python -m benchmarks

soak: install
	$(BIN)/python -m benchmarks.soak
