noinst_LTLIBRARIES += debugger_shim/variables/libvariables.la
debugger_shim_variables_libvariables_la_SOURCES = \
	debugger_shim/variables/containers.c debugger_shim/variables/containers.h \
	debugger_shim/variables/datum.c debugger_shim/variables/datum.h \
	debugger_shim/variables/datum_text.c debugger_shim/variables/datum_text.h \
	debugger_shim/variables/evaluate.c debugger_shim/variables/evaluate.h \
	debugger_shim/variables/expression.c debugger_shim/variables/expression.h \
	debugger_shim/variables/globals.c debugger_shim/variables/globals.h \
	debugger_shim/variables/locals.c debugger_shim/variables/locals.h \
	debugger_shim/variables/location_lists.c debugger_shim/variables/location_lists.h \
	debugger_shim/variables/location_machine.c debugger_shim/variables/location_machine.h \
	debugger_shim/variables/locations.c debugger_shim/variables/locations.h \
	debugger_shim/variables/lookup.c debugger_shim/variables/lookup.h \
	debugger_shim/variables/parts.c debugger_shim/variables/parts.h \
	debugger_shim/variables/storage.c debugger_shim/variables/storage.h \
	debugger_shim/variables/vantage.c debugger_shim/variables/vantage.h
debugger_shim_variables_libvariables_la_CPPFLAGS = $(SHIM_CPPFLAGS)

VARIABLE_TEST_LIBS = report/libreport.la snapshot/libthreads.la snapshot/libquery.la \
	debugger_shim/plugin/libhost.la debugger_shim/libshim.la $(RECORD_LIBS)

UNIT_TESTS += tests/unit/test_variables
tests_unit_test_variables_CPPFLAGS = $(SHIM_CPPFLAGS)
tests_unit_test_variables_LDADD = debugger_shim/libshim.la support/libsupport.la $(CMOCKA_LIBS)

FUZZERS += tests/fuzz/fuzz_variables
tests_fuzz_fuzz_variables_CPPFLAGS = $(SHIM_CPPFLAGS)
tests_fuzz_fuzz_variables_CFLAGS = $(AM_CFLAGS) -g
tests_fuzz_fuzz_variables_LDADD = $(VARIABLE_TEST_LIBS)
tests_fuzz_fuzz_variables_LDFLAGS = $(FUZZER_FLAGS)
