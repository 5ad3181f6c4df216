noinst_LTLIBRARIES += debugger_shim/plugin/libhost.la
debugger_shim_plugin_libhost_la_SOURCES = \
	debugger_shim/plugin/callbacks.c \
	debugger_shim/plugin/debuggee.h \
	debugger_shim/plugin/exports.h \
	debugger_shim/plugin/plugin.c debugger_shim/plugin/plugin.h
debugger_shim_plugin_libhost_la_LIBADD = -ldl
