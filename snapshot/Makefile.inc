# The record's types and its JSON. With libquery, it is all that GDB loads of this folder.
noinst_LTLIBRARIES += snapshot/librecord.la
snapshot_librecord_la_SOURCES = \
	snapshot/json_digest.h \
	snapshot/comm_description.c snapshot/comm_description.h \
	snapshot/kinds.c snapshot/kinds.h \
	snapshot/migrate.c snapshot/migrate.h \
	snapshot/record.c snapshot/record.h \
	snapshot/record_json.h snapshot/record_parse.c snapshot/record_write.c \
	snapshot/record_schema.c \
	snapshot/record_transfer.c snapshot/record_transfer.h \
	snapshot/renumber.c snapshot/renumber.h \
	snapshot/scalars.c snapshot/scalars.h \
	snapshot/schema.c snapshot/schema.h \
	snapshot/types/communicators.h snapshot/types/handles.h snapshot/types/operations.h \
	snapshot/types/threads.h snapshot/types/variables.h \
	snapshot/values.c snapshot/values.h
snapshot_librecord_la_CPPFLAGS = $(AM_CPPFLAGS) $(YAJL_CFLAGS)
RECORD_LIBS = snapshot/librecord.la profiles/libprofiles.la mpi_functions/libmpi_functions.la \
	support/libsupport.la

include snapshot/query/Makefile.inc

noinst_LTLIBRARIES += snapshot/libthreads.la
snapshot_libthreads_la_SOURCES = \
	snapshot/activity.c snapshot/activity.h snapshot/kernel_waits.c snapshot/kernel_waits.h \
	snapshot/argument_values.c snapshot/argument_values.h \
	snapshot/arguments.c snapshot/arguments.h \
	snapshot/frames.c snapshot/frames.h \
	snapshot/stack_references.c snapshot/stack_references.h \
	snapshot/threads.c snapshot/threads.h \
	snapshot/variables.c snapshot/variables.h
snapshot_libthreads_la_CPPFLAGS = $(SHIM_CPPFLAGS)

noinst_LTLIBRARIES += snapshot/libfile.la
snapshot_libfile_la_SOURCES = \
	snapshot/file/file.h \
	snapshot/file/input.c snapshot/file/input.h \
	snapshot/file/lines.c snapshot/file/lines.h \
	snapshot/file/merge.c snapshot/file/merge.h \
	snapshot/file/pack.h snapshot/file/pack_form.c snapshot/file/pack_form.h \
	snapshot/file/pack_read.c snapshot/file/pack_write.c \
	snapshot/file/read.c \
	snapshot/file/write.c
snapshot_libfile_la_CPPFLAGS = $(AM_CPPFLAGS) $(ZLIB_CFLAGS)
snapshot_libfile_la_LIBADD = $(ZLIB_LIBS)

UNIT_TESTS += tests/unit/test_record
tests_unit_test_record_LDADD = $(RECORD_LIBS) $(CMOCKA_LIBS)

UNIT_TESTS += tests/unit/test_pack
tests_unit_test_pack_LDADD = snapshot/libfile.la $(RECORD_LIBS) $(CMOCKA_LIBS)

FUZZERS += tests/fuzz/fuzz_snapshot
tests_fuzz_fuzz_snapshot_CPPFLAGS = $(AM_CPPFLAGS) $(JANSSON_CFLAGS)
tests_fuzz_fuzz_snapshot_LDADD = report/libwhy.la report/libreport.la diagnosis/libdiagnosis.la \
	snapshot/libfile.la snapshot/libquery.la debugger_shim/plugin/libhost.la $(RECORD_LIBS) \
	$(JANSSON_LIBS)
tests_fuzz_fuzz_snapshot_LDFLAGS = $(FUZZER_FLAGS)
