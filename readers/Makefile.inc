# The plugin. Its code is a convenience library too, so that the unit tests can link it.
noinst_LTLIBRARIES += readers/libreaders.la
readers_libreaders_la_SOURCES = \
	readers/address_map.c readers/address_map.h \
	readers/address_set.c readers/address_set.h \
	readers/arena.c readers/arena.h \
	readers/layout.c readers/layout.h \
	readers/model.c readers/model.h readers/model_index.c \
	readers/model_datatypes.c readers/model_join.c readers/model_objects.c \
	readers/network.c readers/network.h \
	readers/problem.c readers/problem.h \
	readers/reader.c readers/reader.h \
	readers/slot.c readers/slot.h \
	readers/sort.c readers/sort.h \
	readers/target.c readers/target.h \
	readers/mpich/attributes.c readers/mpich/build.c readers/mpich/comms.c \
	readers/mpich/datatypes.c readers/mpich/errhandlers.c readers/mpich/groups.c \
	readers/mpich/layout.h readers/mpich/library.c \
	readers/mpich/layout_tables_aarch64.c readers/mpich/layout_tables_x86_64.c \
	readers/mpich/mpich.h readers/mpich/own_lists.c readers/mpich/pools.c \
	readers/mpich/process.h readers/mpich/queues.c readers/mpich/reader.c \
	readers/mpich/requests.c readers/mpich/shared_memory.c \
	readers/mpich/datatype_names.c readers/mpich/files.c readers/mpich/infos.c \
	readers/mpich/messages.c readers/mpich/objects.c readers/mpich/objects.h \
	readers/mpich/ops.c readers/mpich/sessions.c readers/mpich/windows.c \
	readers/mpich/over_ofi.c readers/mpich/over_ofi.h readers/mpich/over_ofi_state.c \
	readers/ofi/completions.c readers/ofi/containers.c readers/ofi/ofi.h \
	readers/ofi/operations.c readers/ofi/providers.c readers/ofi/reading.h readers/ofi/rxm.c \
	readers/ofi/shared_matcher.c readers/ofi/shm.c readers/ofi/sockets.c readers/ofi/tcp.c \
	readers/openmpi/attributes.c readers/openmpi/build.c readers/openmpi/comms.c \
	readers/openmpi/derived.c readers/openmpi/errhandlers.c readers/openmpi/groups.c \
	readers/openmpi/heap.c readers/openmpi/layout.h \
	readers/openmpi/layout_tables_aarch64.c readers/openmpi/layout_tables_x86_64.c \
	readers/openmpi/needs.def readers/openmpi/ob1_matching.c readers/openmpi/ob1_requests.c \
	readers/openmpi/opal.c readers/openmpi/opal.h readers/openmpi/openmpi.h \
	readers/openmpi/private_layout.c readers/openmpi/reader.c \
	readers/openmpi/datatypes.c readers/openmpi/epochs.c readers/openmpi/files.c \
	readers/openmpi/infos.c readers/openmpi/messages.c readers/openmpi/objects.c \
	readers/openmpi/objects.h readers/openmpi/ops.c readers/openmpi/sessions.c \
	readers/openmpi/windows.c \
	readers/openmpi/request_pools.c readers/openmpi/requests.c \
	readers/openmpi/topology.c readers/openmpi/unlisted.c readers/openmpi/waits.c \
	readers/openmpi/over_ucx.c readers/openmpi/over_ucx.h readers/openmpi/over_ucx_persistent.c \
	readers/mpich/over_ucx.c \
	readers/ucx/build.c readers/ucx/layout.h readers/ucx/layout_tables.c readers/ucx/matcher.c \
	readers/ucx/needs.def readers/ucx/reader.c readers/ucx/reading.h readers/ucx/requests.c \
	readers/ucx/stacks.c readers/ucx/transports.c readers/ucx/ucx.h readers/ucx/workers.c \
	mqs/iterators.c mqs/operation.c mqs/operation.h mqs/setup.c \
	handles/answer.c handles/answer.h handles/handle.c handles/handle.h \
	handles/comm.c handles/errhandler.c handles/journal.c handles/life_cycle.c handles/process.c \
	handles/object.c handles/request.c handles/status.c

module_LTLIBRARIES += lib/mpiq/libmpiq_dll.la
lib_mpiq_libmpiq_dll_la_SOURCES =
lib_mpiq_libmpiq_dll_la_LIBADD = readers/libreaders.la
# -Bsymbolic-functions: a host may have loaded another plugin that exports the same names.
lib_mpiq_libmpiq_dll_la_LDFLAGS = -module -avoid-version -shared -Wl,-Bsymbolic-functions \
	-Wl,--version-script=$(srcdir)/readers/plugin.map
EXTRA_DIST += readers/plugin.map

check_LTLIBRARIES += tests/unit/libfake_host.la
tests_unit_libfake_host_la_SOURCES = tests/unit/fake_host.c tests/unit/fake_host.h \
	tests/unit/drive_plugin.c tests/unit/drive_plugin.h
PLUGIN_TEST_LIBS = tests/unit/libfake_host.la readers/libreaders.la

UNIT_TESTS += tests/unit/test_target tests/unit/test_queues_interface \
	tests/unit/test_handles_interface tests/unit/test_openmpi_reader tests/unit/test_damage
tests_unit_test_target_LDADD = $(PLUGIN_TEST_LIBS) $(CMOCKA_LIBS)
tests_unit_test_queues_interface_LDADD = $(PLUGIN_TEST_LIBS) $(CMOCKA_LIBS)
tests_unit_test_handles_interface_LDADD = $(PLUGIN_TEST_LIBS) $(CMOCKA_LIBS)
tests_unit_test_openmpi_reader_LDADD = $(PLUGIN_TEST_LIBS) $(CMOCKA_LIBS)
UNIT_TESTS += tests/unit/test_openmpi_objects
tests_unit_test_openmpi_objects_LDADD = $(PLUGIN_TEST_LIBS) $(CMOCKA_LIBS)
tests_unit_test_damage_LDADD = $(PLUGIN_TEST_LIBS) $(CMOCKA_LIBS)

UNIT_TESTS += tests/unit/test_model_objects
tests_unit_test_model_objects_LDADD = $(PLUGIN_TEST_LIBS) $(CMOCKA_LIBS)

UNIT_TESTS += tests/unit/test_mpich_objects
tests_unit_test_mpich_objects_LDADD = $(PLUGIN_TEST_LIBS) $(CMOCKA_LIBS)

UNIT_TESTS += tests/unit/test_mpich_reader
tests_unit_test_mpich_reader_LDADD = $(PLUGIN_TEST_LIBS) $(CMOCKA_LIBS)

UNIT_TESTS += tests/unit/test_ucx_reader
tests_unit_test_ucx_reader_LDADD = $(PLUGIN_TEST_LIBS) $(CMOCKA_LIBS)

UNIT_TESTS += tests/unit/test_libfabric_reader
tests_unit_test_libfabric_reader_LDADD = $(PLUGIN_TEST_LIBS) $(CMOCKA_LIBS)

FUZZERS += tests/fuzz/fuzz_readers
tests_fuzz_fuzz_readers_LDADD = $(PLUGIN_TEST_LIBS)
tests_fuzz_fuzz_readers_LDFLAGS = $(FUZZER_FLAGS)

if TOOLS
check_PROGRAMS += bench/count_fetches
bench_count_fetches_LDADD = debugger_shim/plugin/libhost.la debugger_shim/libshim.la \
	support/libsupport.la

check_PROGRAMS += tests/tools/plugin_probe
tests_tools_plugin_probe_LDADD = $(PLUGIN_TEST_LIBS) debugger_shim/libshim.la support/libsupport.la
endif
