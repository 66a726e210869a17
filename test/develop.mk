# Targets for working on fairsched.  Each installs the packages that it lacks,
# and none touches an existing cluster.  A "##" comment is a line of "make help".

export PG_CONFIG
export PYTHONDONTWRITEBYTECODE = 1

# Debian's own, since another python3 on PATH would not see Debian's modules.
DEBIAN_PYTHON = /usr/bin/python3

SETUP = test/harness/setup
WITH_SERVER = test/harness/with-server
WITH_INSTALLATION = test/harness/with-installation
RUN_TESTS = $(WITH_INSTALLATION) test/harness/run-tests $(if $(JOBS),--jobs $(JOBS))

SUITES = regress released pgtap isolation policy tap pytest
CONDA_MAJORS = 16 17 18

# Without -fno-wrapv, PostgreSQL's flags would hide signed overflow.  UBSan's own reports
# would be lost in the servers' logs, so it traps, and ASan reports the line as "ILL".
SANITIZE = -Og -fsanitize=address,undefined,float-cast-overflow -fsanitize-undefined-trap-on-error -fno-wrapv

.PHONY: help setup psql test $(SUITES:%=test-%) test-installcheck test-all $(CONDA_MAJORS:%=test-pg%) \
	test-cassert test-sanitize demo demo-cluster playground bench chaos chaos-cluster

help: ## list these targets
	@printf '  make %-18s %s\n' '' 'build the extension' \
		install 'install it into the PostgreSQL that PG_CONFIG names' \
		installcheck 'test it on a running server that preloads fairsched'
	@awk -F ':.*## ' 'NF == 2 && /^[a-z]/ { printf "  make %-18s %s\n", $$1, $$2 }' test/*.mk
	@echo; echo '"make test-SUITE" runs one of: $(SUITES)'

setup: ## install the Debian packages that all of these targets need
	@$(SETUP) server $(SUITES) cassert lint package

demo: ## watch a fleet share real work, first unfairly and then fairly
	@$(SETUP) server
	@exec $(WITH_INSTALLATION) $(DEBIAN_PYTHON) test/demo/demo.py $(DEMO_ARGS)

demo-cluster: ## share real work between two leaves, and kill one halfway
	@$(SETUP) server cluster
	@exec $(WITH_INSTALLATION) $(DEBIAN_PYTHON) test/demo/cluster_demo.py $(DEMO_ARGS)

playground: ## compute pictures in your browser, through the gateway
	@$(SETUP) server gateway
	@exec $(WITH_INSTALLATION) $(DEBIAN_PYTHON) test/playground/playground.py $(PLAYGROUND_ARGS)

psql: ## open a prompt on a throwaway server
	@$(SETUP) server
	@exec $(WITH_SERVER) psql

test: ## run every suite; ONLY=text picks the files whose path has that text
	@$(SETUP) server $(SUITES)
	@exec $(RUN_TESTS) $(SUITES) --only $(ONLY)

$(SUITES:%=test-%): test-%:
	@$(SETUP) server $*
	@exec $(RUN_TESTS) $* --only $(ONLY)

test-installcheck: ## build without warnings and run installcheck, on a throwaway server
	@$(SETUP) server
	@WERROR=1 $(WITH_SERVER) $(MAKE) --no-print-directory installcheck || \
		{ cat regression.diffs output_iso/regression.diffs 2>/dev/null; false; }

test-all: test-installcheck $(CONDA_MAJORS:%=test-pg%) ## the same, then with conda-forge's 16, 17 and 18

$(CONDA_MAJORS:%=test-pg%): test-pg%:
	@pg_config=$$(test/harness/conda-postgres $*) && \
		$(MAKE) --no-print-directory test-installcheck PG_CONFIG="$$pg_config"

test-cassert: ## run regress, isolation and pgtap on a PostgreSQL with assertions
	@$(SETUP) server pgtap cassert
	@pg_config=$$(test/harness/cassert-postgres) && \
		PG_CONFIG="$$pg_config" exec $(RUN_TESTS) regress isolation pgtap --only $(ONLY)

test-sanitize: ## run the server's suites under ASan and UBSan
	@$(SETUP) server $(SUITES)
	@COPT='$(SANITIZE)' exec $(RUN_TESTS) $(filter-out policy,$(SUITES)) --only $(ONLY)

bench: ## measure against other queues; BENCH_ARGS=--help lists the options
	@$(SETUP) server cluster gateway
	@exec $(WITH_INSTALLATION) $(DEBIAN_PYTHON) test/bench/bench.py $(BENCH_ARGS)

chaos: ## crash a loaded server 200 times, and check that nothing was lost
	@$(SETUP) server
	@exec $(WITH_INSTALLATION) $(DEBIAN_PYTHON) test/chaos/chaos.py --crashes 200 $(CHAOS_ARGS)

chaos-cluster: ## kill a root and its leaves, and cut their links, 120 times
	@$(SETUP) server cluster
	@exec $(WITH_INSTALLATION) $(DEBIAN_PYTHON) test/chaos/cluster_chaos.py $(CHAOS_ARGS)

include test/lint.mk test/package.mk
