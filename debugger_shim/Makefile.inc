include debugger_shim/arguments/Makefile.inc
include debugger_shim/plugin/Makefile.inc
include debugger_shim/variables/Makefile.inc

noinst_LTLIBRARIES += debugger_shim/libshim.la
debugger_shim_libshim_la_SOURCES = \
	debugger_shim/elf/control_flow.c debugger_shim/elf/control_flow.h \
	debugger_shim/elf/cursor.c debugger_shim/elf/cursor.h \
	debugger_shim/elf/debug_file.c \
	debugger_shim/elf/debug_info.c debugger_shim/elf/debug_info.h \
	debugger_shim/elf/dwarf_sections.c debugger_shim/elf/dwarf_sections.h \
	debugger_shim/elf/elf_file.c debugger_shim/elf/elf_file.h \
	debugger_shim/elf/file_cache.c debugger_shim/elf/file_cache.h \
	debugger_shim/elf/frame_rules.c debugger_shim/elf/frame_rules.h \
	debugger_shim/elf/libdwarf_api.h \
	debugger_shim/elf/name_traces.c debugger_shim/elf/name_traces.h \
	debugger_shim/elf/places.c debugger_shim/elf/places.h \
	debugger_shim/elf/symbols.c debugger_shim/elf/symbols.h \
	debugger_shim/elf/types.c debugger_shim/elf/types.h \
	debugger_shim/elf/unit_index.c debugger_shim/elf/unit_index.h \
	debugger_shim/elf/unwind_table.c debugger_shim/elf/unwind_table.h \
	debugger_shim/process/adapter.c debugger_shim/process/adapter.h \
	debugger_shim/process/core.c \
	debugger_shim/process/elf_image.c debugger_shim/process/elf_image.h \
	debugger_shim/process/kernel_abi.c debugger_shim/process/kernel_abi.h \
	debugger_shim/process/live.c \
	debugger_shim/process/machine.c debugger_shim/process/machine.h \
	debugger_shim/process/module_links.c \
	debugger_shim/process/modules.c debugger_shim/process/modules.h \
	debugger_shim/process/process.c debugger_shim/process/process.h \
	debugger_shim/process/process_private.h \
	debugger_shim/process/process_types.c \
	debugger_shim/process/procfs.c debugger_shim/process/procfs.h \
	debugger_shim/process/recorder_bypass.c debugger_shim/process/recorder_bypass.h \
	debugger_shim/process/threads_outside.c debugger_shim/process/threads_outside.h \
	debugger_shim/process/tracer.c debugger_shim/process/tracer.h \
	debugger_shim/process/unread_dwarf.c \
	debugger_shim/processors/aarch64.c debugger_shim/processors/aarch64.h \
	debugger_shim/processors/processor.h \
	debugger_shim/processors/signed_returns.c debugger_shim/processors/signed_returns.h \
	debugger_shim/processors/x86_64.c debugger_shim/processors/x86_64.h \
	debugger_shim/processors/x86_64_pushes.c debugger_shim/processors/x86_64_pushes.h \
	debugger_shim/stacks/callees.c debugger_shim/stacks/callees.h \
	debugger_shim/stacks/failures.c debugger_shim/stacks/failures.h \
	debugger_shim/stacks/mpi_calls.c debugger_shim/stacks/mpi_calls.h \
	debugger_shim/stacks/mpi_names.c debugger_shim/stacks/mpi_names.h \
	debugger_shim/stacks/projects.c debugger_shim/stacks/projects.h \
	debugger_shim/stacks/python_frames.c debugger_shim/stacks/python_frames.h \
	debugger_shim/stacks/polling_loops.c debugger_shim/stacks/polling_loops.h \
	debugger_shim/stacks/sibling_waits.c debugger_shim/stacks/sibling_waits.h \
	debugger_shim/stacks/python_layout.c debugger_shim/stacks/python_layout.h \
	debugger_shim/stacks/stacks.c debugger_shim/stacks/stacks.h \
	debugger_shim/stacks/thread_roles.c debugger_shim/stacks/thread_roles.h \
	debugger_shim/stacks/user_code.c debugger_shim/stacks/user_code.h \
	debugger_shim/stacks/waiting.c debugger_shim/stacks/waiting.h
SHIM_CPPFLAGS = $(AM_CPPFLAGS) $(ELF_CFLAGS) $(DWARF_CFLAGS) $(UNWIND_CFLAGS) $(CAPSTONE_CFLAGS) \
	$(ZLIB_CFLAGS)
debugger_shim_libshim_la_CPPFLAGS = $(SHIM_CPPFLAGS)
debugger_shim_libshim_la_LIBADD = debugger_shim/arguments/libarguments.la \
	debugger_shim/variables/libvariables.la \
	mpi_functions/libmpi_functions.la profiles/libprofiles.la \
	$(ELF_LIBS) $(DWARF_LIBS) $(UNWIND_LIBS) $(CAPSTONE_LIBS) $(ZLIB_LIBS) $(DEMANGLE_LIBS) -lpthread

check_PROGRAMS += tests/tools/shim_probe
tests_tools_shim_probe_CPPFLAGS = $(SHIM_CPPFLAGS)
tests_tools_shim_probe_LDADD = \
	snapshot/libthreads.la snapshot/librecord.la debugger_shim/libshim.la \
	support/libsupport.la $(YAJL_LIBS)

FUZZERS += tests/fuzz/fuzz_core
tests_fuzz_fuzz_core_CPPFLAGS = $(tests_tools_shim_probe_CPPFLAGS)
tests_fuzz_fuzz_core_LDADD = $(tests_tools_shim_probe_LDADD)
tests_fuzz_fuzz_core_LDFLAGS = $(FUZZER_FLAGS)

UNIT_TESTS += tests/unit/test_aarch64
tests_unit_test_aarch64_CPPFLAGS = $(SHIM_CPPFLAGS)
tests_unit_test_aarch64_LDADD = $(PLUGIN_TEST_LIBS) debugger_shim/libshim.la support/libsupport.la \
	$(CMOCKA_LIBS)
