# Targets for working on fairsched.  Each installs the packages that it lacks,
# and none touches an existing cluster.  A "##" comment is a line of "make help".

export PG_CONFIG
export PYTHONDONTWRITEBYTECODE = 1

HARNESS = test/harness
SETUP = $(HARNESS)/setup
C_FILES = $(shell find src test -name '*.[ch]' | sort)

.PHONY: help setup psql format

help: ## list these targets
	@printf '  make %-16s %s\n' '' 'build the extension' \
		install 'install it into the PostgreSQL that PG_CONFIG names' \
		installcheck 'test it on a running server that preloads fairsched'
	@awk -F ':.*## ' 'NF == 2 && /^[a-z]/ { printf "  make %-16s %s\n", $$1, $$2 }' test/*.mk

setup: ## install the Debian packages that all of these targets need
	@$(SETUP) server test lint

psql: ## open a prompt on a throwaway server
	@$(SETUP) server
	@exec $(HARNESS)/with-server psql

format: ## lay out the C files as "make lint" wants them
	@$(SETUP) format
	clang-format -i $(C_FILES)
