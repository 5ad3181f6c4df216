# The entries are those functions that the recorders export, so that neither list can fall behind.
module_LTLIBRARIES += lib/mpiq/libmpiq_record_any.la lib/mpiq/libmpiq_record_any_mpi3.la
ANY_RECORDER_LINK_FLAGS = -module -avoid-version -shared -pthread -Wl,-z,nodelete -Wl,-z,defs
CLEANFILES += recorder/any/entries.c recorder/any/entries_mpi3.c

recorder/any/entries.c: lib/mpiq/libmpiq_record_standard.la
	$(AM_V_GEN)$(MKDIR_P) recorder/any && \
	$(NM) -D --defined-only lib/mpiq/.libs/libmpiq_record_standard.so > $@.symbols && \
	{ echo '#include "recorder/any/entry.h"'; sed -n 's/^.* [TW] \(P*MPIX*_.*\|mpi_.*\)/ENTRY(\1)/p' $@.symbols; } > $@ && \
	rm $@.symbols

recorder/any/entries_mpi3.c: recorder/any/entries.c
	$(AM_V_GEN)sed '/_c)$$/d' recorder/any/entries.c > $@

lib_mpiq_libmpiq_record_any_la_SOURCES = recorder/any/entry.h recorder/any/select.c
nodist_lib_mpiq_libmpiq_record_any_la_SOURCES = recorder/any/entries.c
lib_mpiq_libmpiq_record_any_la_CFLAGS = $(BASE_CFLAGS) -fno-lto
lib_mpiq_libmpiq_record_any_la_LDFLAGS = $(ANY_RECORDER_LINK_FLAGS)
lib_mpiq_libmpiq_record_any_la_LIBADD = -ldl

lib_mpiq_libmpiq_record_any_mpi3_la_SOURCES = $(lib_mpiq_libmpiq_record_any_la_SOURCES)
nodist_lib_mpiq_libmpiq_record_any_mpi3_la_SOURCES = recorder/any/entries_mpi3.c
lib_mpiq_libmpiq_record_any_mpi3_la_CFLAGS = $(BASE_CFLAGS) -fno-lto
lib_mpiq_libmpiq_record_any_mpi3_la_LDFLAGS = $(ANY_RECORDER_LINK_FLAGS)
lib_mpiq_libmpiq_record_any_mpi3_la_LIBADD = -ldl
