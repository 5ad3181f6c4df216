# GDB has libdw loaded, whose names clash with libdwarf's, so the module takes nothing of the shim
# but its plugin host.
module_LTLIBRARIES += lib/mpiq/libmpiq_gdb.la
lib_mpiq_libmpiq_gdb_la_SOURCES = gdb/module.c gdb/module.h
lib_mpiq_libmpiq_gdb_la_LDFLAGS = -module -avoid-version -export-symbols-regex '^mpiq_gdb_'
lib_mpiq_libmpiq_gdb_la_LIBADD = report/libobjects.la snapshot/libquery.la \
	debugger_shim/plugin/libhost.la $(RECORD_LIBS)

script_DATA = share/mpiq/mpiq-gdb.py
CLEANFILES += share/mpiq/mpiq-gdb.py
EXTRA_DIST += gdb/mpiq-gdb.py
share/mpiq/mpiq-gdb.py: gdb/mpiq-gdb.py
	$(AM_V_GEN)$(MKDIR_P) share/mpiq && rm -f $@ && cp $(srcdir)/gdb/mpiq-gdb.py $@
