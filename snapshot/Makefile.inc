include debugger_shim/plugin/Makefile.inc

noinst_LTLIBRARIES += snapshot/libsnapshot.la
snapshot_libsnapshot_la_SOURCES = \
	snapshot/collect.h \
	snapshot/handle.h \
	snapshot/record.c snapshot/record.h
snapshot_libsnapshot_la_CPPFLAGS = $(AM_CPPFLAGS) $(JANSSON_CFLAGS) $(ZLIB_CFLAGS)
