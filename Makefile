# Builds and installs the extension with PGXS.  "make help" lists the targets;
# those for developers are in test/develop.mk.

top := $(patsubst %/,%,$(dir $(firstword $(MAKEFILE_LIST))))

EXTENSION = fairsched
EXTVERSION := $(shell sed -n "s/^default_version = '\(.*\)'/\1/p" $(top)/fairsched.control)
PGFILEDESC = "fairsched - a job queue that shares work fairly"

# $(call sources,PATTERN) names files from the top, even in a VPATH build.
sources = $(patsubst $(top)/%,%,$(sort $(wildcard $(addprefix $(top)/,$(1)))))

MODULE_big = fairsched
OBJS := $(patsubst %.c,%.o,$(call sources,src/*.c src/*/*.c src/*/*/*.c))
PG_CPPFLAGS = -I$(top)/src -DFAIRSCHED_VERSION='"$(EXTVERSION)"'
PG_CFLAGS = $(if $(WERROR),-Werror)
SHLIB_LINK = -lm

# Only the entry points are exported, so that no other name can collide with the
# server's or another extension's.  PostgreSQL does this itself from version 16.
PG_CFLAGS += -fvisibility=hidden
PG_CPPFLAGS += -D'PGDLLEXPORT=__attribute__((visibility("default")))'

SCHEMA := $(addprefix $(top)/,$(call sources,src/schema/[0-9]*.sql))
CREATE_SCRIPT = fairsched--$(EXTVERSION).sql

# Released scripts are shipped as they were.  The update from the last release is built, until it is released too.
LAST_RELEASE := $(shell ls $(top)/test/tap/released | sort -V | tail -n 1)
UPDATE_SCRIPT = $(if $(filter-out $(EXTVERSION),$(LAST_RELEASE)),fairsched--$(LAST_RELEASE)--$(EXTVERSION).sql)
DATA := $(filter-out %/$(CREATE_SCRIPT),$(call sources,test/tap/released/*/fairsched--*.sql))
DATA_built = $(CREATE_SCRIPT) $(UPDATE_SCRIPT)

# The optional second extension shares the library.  Only creating it needs PL/Proxy.
CLUSTER_SCHEMA := $(addprefix $(top)/,$(call sources,src/cluster/schema/*.sql))
CLUSTER_SCRIPT = fairsched_cluster--$(EXTVERSION).sql
DATA += src/cluster/fairsched_cluster.control
DATA_built += $(CLUSTER_SCRIPT)

REGRESS := $(basename $(notdir $(call sources,sql/*.sql)))
REGRESS_OPTS = --inputdir=$(top) --load-extension=fairsched
ISOLATION := $(basename $(notdir $(call sources,test/isolation/specs/*.spec)))
ISOLATION_OPTS = --inputdir=$(top)/test/isolation --outputdir=output_iso --load-extension=fairsched

.DELETE_ON_ERROR:

EXTRA_CLEAN = $(OBJS:.o=.d) build

# No function here gains from being inlined by the JIT, so clang is not needed.
override with_llvm = no

PG_CONFIG ?= pg_config
PGXS := $(wildcard $(shell $(PG_CONFIG) --pgxs 2>/dev/null))

ifdef PGXS
include $(PGXS)
else
all install installcheck clean:
	$(error PGXS was not found: run "make setup", or set PG_CONFIG)
endif

# $(call if_usable,FLAGS) gives those flags if the compiler and the linker take them.
if_usable = $(shell echo 'int probe;' | $(CC) $(1) -Werror -shared -fPIC -x c -o /dev/null - 2>/dev/null && echo $(1))

# A call passes through many small files, so they are optimised together if the compiler and
# the linker can do that.  COPT=-fno-lto turns it off.  The objects hold machine code too, or a
# link without the compiler's plugin would succeed and make an empty library.
override CFLAGS := $(call if_usable,-flto=auto -ffat-lto-objects) $(CFLAGS)

# It also calls hundreds of the server's functions, which needs no stub for each.
override CFLAGS := $(call if_usable,-fno-plt) $(CFLAGS)

# A VPATH build must find the sources, but not the objects of a build among them.
VPATH =
vpath %.c $(top)
vpath %.control $(top)

$(OBJS): %.o: %.c $(top)/Makefile $(top)/fairsched.control
	@$(MKDIR_P) $(@D)
	$(CC) $(CFLAGS) $(CPPFLAGS) -MMD -MP -c -o $@ $<

-include $(OBJS:.o=.d)

# $(call join_parts,DIRECTORY,EXTENSION) writes an install script.
join_parts = { printf '%s\n' '-- Generated from $(1).' \
	'\echo Use "CREATE EXTENSION $(2)" to load this file. \quit'; \
	for part in $(filter %.sql,$^); do echo; cat $$part; done; } >$@

# The directory is a prerequisite so that removing a file is noticed too.
$(CREATE_SCRIPT): $(SCHEMA) $(top)/src/schema
	$(call join_parts,src/schema,fairsched)

$(CLUSTER_SCRIPT): $(CLUSTER_SCHEMA) $(top)/src/cluster/schema
	$(call join_parts,src/cluster/schema,fairsched_cluster CASCADE)

$(UPDATE_SCRIPT): $(SCHEMA) $(top)/src/schema $(wildcard $(addprefix $(top)/src/schema/upgrade/,* steps/*))
	$(SHELL) $(top)/src/schema/upgrade/assemble >$@

ifeq ($(top),.)
include test/develop.mk
endif
