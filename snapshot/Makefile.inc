include debugger_shim/plugin/Makefile.inc

noinst_LTLIBRARIES += snapshot/libsnapshot.la
snapshot_libsnapshot_la_SOURCES = \
	snapshot/collect.c snapshot/collect.h \
	snapshot/collect_comms.c \
	snapshot/collect_queues.c \
	snapshot/collect_requests.c \
	snapshot/handle.c snapshot/handle.h \
	snapshot/reading.h \
	snapshot/holds.c snapshot/holds.h \
	snapshot/threads.c snapshot/threads.h \
	snapshot/record.c snapshot/record.h \
	snapshot/values.c
snapshot_libsnapshot_la_CPPFLAGS = $(AM_CPPFLAGS) $(JANSSON_CFLAGS) $(ZLIB_CFLAGS)
