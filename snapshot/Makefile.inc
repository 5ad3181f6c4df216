include debugger_shim/plugin/Makefile.inc

# What needs nothing of the shim but its plugin host. GDB loads this part too.
noinst_LTLIBRARIES += snapshot/libcollect.la
snapshot_libcollect_la_SOURCES = \
	snapshot/collect.c snapshot/collect.h \
	snapshot/collect_comms.c \
	snapshot/collect_queues.c \
	snapshot/collect_requests.c \
	snapshot/handle.c snapshot/handle.h \
	snapshot/reading.h \
	snapshot/record.c snapshot/record.h \
	snapshot/values.c
snapshot_libcollect_la_CPPFLAGS = $(AM_CPPFLAGS) $(YAJL_CFLAGS)

noinst_LTLIBRARIES += snapshot/libsnapshot.la
snapshot_libsnapshot_la_SOURCES = \
	snapshot/holds.c snapshot/holds.h \
	snapshot/threads.c snapshot/threads.h
snapshot_libsnapshot_la_CPPFLAGS = $(AM_CPPFLAGS) $(YAJL_CFLAGS) $(ZLIB_CFLAGS)
snapshot_libsnapshot_la_LIBADD = snapshot/libcollect.la

bin_mpiq_SOURCES += cli/handle_command.c
include cli/check/Makefile.inc
include debugger_shim/gdb/Makefile.inc
