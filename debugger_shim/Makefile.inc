noinst_LTLIBRARIES += debugger_shim/libshim.la
debugger_shim_libshim_la_SOURCES = \
	debugger_shim/activity.c debugger_shim/activity.h \
	debugger_shim/adapter.c debugger_shim/adapter.h \
	debugger_shim/callees.c debugger_shim/callees.h \
	debugger_shim/core.c \
	debugger_shim/debug_file.c \
	debugger_shim/debug_info.c debugger_shim/debug_info.h \
	debugger_shim/elf_file.c debugger_shim/elf_file.h \
	debugger_shim/elf_image.c \
	debugger_shim/libdwarf_api.h \
	debugger_shim/live.c \
	debugger_shim/machine.c debugger_shim/machine.h \
	debugger_shim/module_kinds.c \
	debugger_shim/modules.c debugger_shim/modules.h \
	debugger_shim/mpi_calls.c debugger_shim/mpi_calls.h \
	debugger_shim/mpi_names.c debugger_shim/mpi_names.h \
	debugger_shim/places.c debugger_shim/places.h \
	debugger_shim/process.c debugger_shim/process.h \
	debugger_shim/process_private.h \
	debugger_shim/procfs.c debugger_shim/procfs.h \
	debugger_shim/python_frames.c debugger_shim/python_frames.h \
	debugger_shim/stacks.c debugger_shim/stacks.h \
	debugger_shim/symbols.c debugger_shim/symbols.h \
	debugger_shim/tracer.c debugger_shim/tracer.h \
	debugger_shim/types.c debugger_shim/types.h \
	debugger_shim/unwind_table.c debugger_shim/unwind_table.h
SHIM_CPPFLAGS = $(AM_CPPFLAGS) $(ELF_CFLAGS) $(DWARF_CFLAGS) $(UNWIND_CFLAGS) $(ZLIB_CFLAGS)
debugger_shim_libshim_la_CPPFLAGS = $(SHIM_CPPFLAGS)
debugger_shim_libshim_la_LIBADD = \
	$(ELF_LIBS) $(DWARF_LIBS) $(UNWIND_LIBS) $(ZLIB_LIBS) $(DEMANGLE_LIBS) -lpthread

check_PROGRAMS += tests/tools/shim_probe
tests_tools_shim_probe_CPPFLAGS = $(SHIM_CPPFLAGS) $(YAJL_CFLAGS)
tests_tools_shim_probe_LDADD = \
	snapshot/libsnapshot.la debugger_shim/libshim.la support/libsupport.la $(YAJL_LIBS)

FUZZERS += tests/fuzz/fuzz_core
tests_fuzz_fuzz_core_CPPFLAGS = $(tests_tools_shim_probe_CPPFLAGS)
tests_fuzz_fuzz_core_LDADD = $(tests_tools_shim_probe_LDADD)
tests_fuzz_fuzz_core_LDFLAGS = $(FUZZER_FLAGS)
