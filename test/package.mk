# The source archive and the Debian package, both made from the last commit.  Included by develop.mk.

ARCHIVE = build/dist/fairsched-$(EXTVERSION).tar.gz

.PHONY: dist deb test-package

dist: ## write the last commit to build/dist, as a source archive for PGXN
	@$(SETUP) package
	@mkdir -p $(dir $(ARCHIVE))
	git archive --prefix=fairsched-$(EXTVERSION)/ --output=$(ARCHIVE) HEAD

deb: dist ## build that into a package for Debian's PostgreSQL
	@$(SETUP) server
	test/package/build-deb $(ARCHIVE)

test-package: deb ## lease a job after installing from the archive, the package and a clone
	@$(SETUP) pytest
	@exec $(WITH_INSTALLATION) $(DEBIAN_PYTHON) -m pytest --quiet test/package/check_packages.py
