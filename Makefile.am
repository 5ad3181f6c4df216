# One make for the whole tree; each part adds itself in its Makefile.inc. The build directory has
# the shape of an installation (bin/, lib/mpiq/, share/mpiq/), so that mpiq runs from either.
ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir) -I$(srcdir)/include
# Code that runs inside MPI processes takes BASE_CFLAGS, since they load no sanitizer runtime.
BASE_CFLAGS = -std=c11 $(WARNING_CFLAGS)
AM_CFLAGS = $(BASE_CFLAGS) $(SANITIZER_FLAGS)

# mpiq finds these relative to itself, whatever libdir and datadir are.
moduledir = $(exec_prefix)/lib/mpiq
scriptdir = $(exec_prefix)/share/mpiq

bin_PROGRAMS =
bin_SCRIPTS =
check_PROGRAMS =
check_LTLIBRARIES =
noinst_PROGRAMS =
noinst_LTLIBRARIES =
module_LTLIBRARIES =
pkginclude_HEADERS = include/mqs_interface.h include/mpihandles_interface.h
BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST = LICENSE README.md debian docs examples packaging scripts \
	pyproject.toml .clang-format .clang-tidy
# Not the whole folder: what the build puts in its twin would be packed too.
EXTRA_DIST += $(srcdir)/bench/*.py $(srcdir)/bench/*.c $(srcdir)/bench/*.f90
UNIT_TESTS =
EXTRA_PROGRAMS = $(FUZZERS)
FUZZERS =
# Further files that `make` builds.
ALL_LOCAL =
if TOOLS
bin_mpiq_SOURCES =
bin_mpiq_LDADD =
endif

include readers/Makefile.inc
include registry/Makefile.inc
if TOOLS
include support/Makefile.inc
include mpi_functions/Makefile.inc
include profiles/Makefile.inc
include debugger_shim/Makefile.inc
include snapshot/Makefile.inc
include collect/Makefile.inc
include diagnosis/Makefile.inc
include report/Makefile.inc
include cli/Makefile.inc
include gdb/Makefile.inc
include sample_runtime/Makefile.inc
include recorder/Makefile.inc
endif
include tests/Makefile.inc

# libtool leaves shared objects in .libs; put them where an installation has them.
all-local: $(module_LTLIBRARIES) $(ALL_LOCAL)
	@for module in $(module_LTLIBRARIES:.la=.so); do \
	  rm -f $$module && $(LN_S) .libs/$${module##*/} $$module || exit; \
	done
CLEANFILES += $(module_LTLIBRARIES:.la=.so)

dist-hook:
	find $(distdir) -name __pycache__ -prune -exec rm -rf {} +
