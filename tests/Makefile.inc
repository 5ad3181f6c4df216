EXTRA_DIST += tests/e2e tests/aarch64 tests/other_mpis tests/packaging tests/programs tests/fixtures
EXTRA_DIST += tests/tools/capture_libfabric.py

check_PROGRAMS += $(UNIT_TESTS)

# PYTEST_FLAGS picks end-to-end tests, as in: make check PYTEST_FLAGS='-k queues'
# They run in parallel, unless it has -n0.
check-local: check-unit
	@$(MAKE) $(AM_MAKEFLAGS) check-e2e

check-packages:
	@test -z "$(MISSING_TEST_PACKAGES)" || \
	  { echo "Install these packages and configure again:$(MISSING_TEST_PACKAGES)"; exit 1; }

# `all` runs a make of its own, which must not build a library while this one does.
check-programs: check-packages all
	@$(MAKE) $(AM_MAKEFLAGS) $(check_PROGRAMS) $(check_LTLIBRARIES)

check-unit: check-programs
	@for test in $(UNIT_TESTS); do \
	  echo "$$test"; MPIQ_SOURCE=$(abs_srcdir) MPIQ_BUILD=$(abs_builddir) ./$$test || exit; \
	done

check-e2e: check-programs
if TOOLS
	MPIQ_BUILD=$(abs_builddir) $(PYTHON) -B -m pytest $(srcdir)/tests/e2e \
	  --numprocesses=auto --dist=loadgroup $(PYTEST_FLAGS)
endif

# Runs each fuzzer for FUZZ_SECONDS. Fuzzer tests/fuzz/NAME starts from the files that the script
# tests/fuzz/NAME.seed, if there is one, puts in the directory that it is given.
FUZZ_SECONDS = 600
FUZZER_FLAGS = -fsanitize=fuzzer
EXTRA_DIST += $(srcdir)/tests/fuzz/*.seed
CLEANFILES += $(FUZZERS)
fuzz: $(FUZZERS)
	@for fuzzer in $(FUZZERS); do \
	  export MPIQ_SOURCE=$(abs_srcdir); $(MKDIR_P) $$fuzzer.corpus && \
	  { test ! -f $(srcdir)/$$fuzzer.seed || $(srcdir)/$$fuzzer.seed $$fuzzer.corpus; } && \
	  ./$$fuzzer -seed=1 -max_total_time=$(FUZZ_SECONDS) -timeout=60 -verbosity=0 \
	    -print_final_stats=1 $$fuzzer.corpus || exit; \
	done

.PHONY: fuzz check-packages check-programs check-unit check-e2e
EXTRA_DIST += tests/unit/unit.h
