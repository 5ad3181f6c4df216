# GDB has libdw loaded, whose names clash with libdwarf's, so the module takes nothing of the shim.
module_LTLIBRARIES += lib/mpiq/libmpiq_gdb.la
lib_mpiq_libmpiq_gdb_la_SOURCES = debugger_shim/gdb/module.c debugger_shim/gdb/module.h
lib_mpiq_libmpiq_gdb_la_CPPFLAGS = $(AM_CPPFLAGS) $(YAJL_CFLAGS)
lib_mpiq_libmpiq_gdb_la_LDFLAGS = -module -avoid-version -export-symbols-regex '^mpiq_gdb_'
lib_mpiq_libmpiq_gdb_la_LIBADD = report/libobjects.la snapshot/libcollect.la \
	debugger_shim/plugin/libhost.la support/libsupport.la

script_DATA = share/mpiq/mpiq-gdb.py
CLEANFILES += share/mpiq/mpiq-gdb.py
EXTRA_DIST += debugger_shim/gdb/mpiq-gdb.py
share/mpiq/mpiq-gdb.py: debugger_shim/gdb/mpiq-gdb.py
	$(AM_V_GEN)$(MKDIR_P) share/mpiq && rm -f $@ && cp $(srcdir)/debugger_shim/gdb/mpiq-gdb.py $@
