noinst_LTLIBRARIES += debugger_shim/arguments/libarguments.la
debugger_shim_arguments_libarguments_la_SOURCES = \
	debugger_shim/arguments/call_chain.c debugger_shim/arguments/call_chain.h \
	debugger_shim/arguments/call_site.c debugger_shim/arguments/call_site.h \
	debugger_shim/arguments/decoder.c debugger_shim/arguments/decoder.h \
	debugger_shim/arguments/dwarf_expression.c debugger_shim/arguments/dwarf_expression.h \
	debugger_shim/arguments/dwarf_values.c debugger_shim/arguments/dwarf_values.h \
	debugger_shim/arguments/evaluate.c debugger_shim/arguments/evaluate.h \
	debugger_shim/arguments/calls_around.c debugger_shim/arguments/calls_around.h \
	debugger_shim/arguments/stopped_memory.c debugger_shim/arguments/stopped_memory.h \
	debugger_shim/arguments/terms.c debugger_shim/arguments/terms.h \
	debugger_shim/arguments/trace.c debugger_shim/arguments/trace.h \
	debugger_shim/arguments/constant_envelope.c debugger_shim/arguments/constant_envelope.h \
	debugger_shim/arguments/convention.h debugger_shim/arguments/x86_64.c \
	debugger_shim/arguments/aarch64.c debugger_shim/arguments/aarch64_frame.c
debugger_shim_arguments_libarguments_la_CPPFLAGS = $(SHIM_CPPFLAGS)
