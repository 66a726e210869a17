# "make lint" and "make format".  Included by develop.mk.

# $(call files,NAME) finds by name, and $(call scripts,INTERPRETER) by first line.
files = $(sort $(shell find $(wildcard src test docs) -name node_modules -prune -o -name '$(1)' -print))
scripts = $(shell grep -rlE --exclude-dir=node_modules '^.!/.*\b$(1)\b' $(wildcard .ci test docs))

# Tests need no type annotations; every other Python file does.
TYPED_DIRECTORIES = $(wildcard docs/examples docs/examples/gateway test/bench test/chaos test/cost test/demo \
	test/harness test/playground test/sweeper)
PYTHON_FILES = $(sort $(call files,*.py) $(call scripts,python3))
TYPED_FILES = $(filter-out $(call files,test_*.py) $(call files,conftest.py),$(PYTHON_FILES))
# $(call typed_in,DIRECTORY) leaves out the typed directories inside it.
typed_in = $(filter-out $(addsuffix /%,$(filter $(1)/%,$(TYPED_DIRECTORIES))),$(filter $(1)/%,$(TYPED_FILES)))

LINTERS = lint-layout lint-includes lint-warnings lint-shell lint-perl lint-javascript lint-python lint-types \
	lint-tidy

.PHONY: lint $(LINTERS) lint-setup format

lint: $(LINTERS) ## check layout, warnings and types, in every language here

$(LINTERS): lint-setup

lint-setup:
	@$(SETUP) server gateway lint

lint-layout:
	@echo clang-format
	@clang-format --dry-run --Werror $(call files,*.[ch])

lint-includes:
	@echo includes
	@test/harness/check-includes

lint-warnings:
	@echo gcc -Werror
	@WERROR=1 $(WITH_INSTALLATION) true

# How far the analyser follows the paths through each function.  Its own default, 225000, takes minutes.
TIDY_NODES = 30000

lint-tidy:
	@echo clang-tidy
	@printf '%s\n' $(call files,*.c) | xargs -P "$$(nproc)" -I FILE clang-tidy --quiet FILE -- \
		-fno-caret-diagnostics -D_GNU_SOURCE $(PG_CPPFLAGS) \
		-Xclang -analyzer-config -Xclang max-nodes=$(TIDY_NODES) \
		-isystem "$$($(PG_CONFIG) --includedir-server)"

lint-shell:
	@echo shellcheck
	@shellcheck --external-sources $(sort $(call files,*.sh) $(call scripts,(ba)?sh))

lint-perl:
	@echo perlcritic
	@perlcritic --quiet test

# Debian's modules are named, since a Node.js from elsewhere does not look for them.
lint-javascript:
	@echo eslint
	@NODE_PATH=/usr/share/nodejs eslint --format unix docs/examples/gateway test/gateway

lint-python:
	@echo flake8
	@$(DEBIAN_PYTHON) -m flake8 $(PYTHON_FILES)

# A directory at a time, since two of them may have a module of the same name.
lint-types:
	@echo mypy
	@$(foreach directory,$(TYPED_DIRECTORIES),MYPYPATH=test $(DEBIAN_PYTHON) -m mypy --strict \
		--no-error-summary --scripts-are-modules --cache-dir=build/mypy \
		$(call typed_in,$(directory)) &&) true

format: ## lay out the C files as "make lint" wants them
	@$(SETUP) format
	@clang-format -i $(call files,*.[ch])
