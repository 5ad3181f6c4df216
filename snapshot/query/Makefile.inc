# It needs nothing of the shim but its plugin host, so GDB can load it too.
noinst_LTLIBRARIES += snapshot/libquery.la
snapshot_libquery_la_SOURCES = \
	snapshot/query/comms.c \
	snapshot/query/handle.h \
	snapshot/query/journals.c \
	snapshot/query/objects.c \
	snapshot/query/private.h \
	snapshot/query/query.c snapshot/query/query.h \
	snapshot/query/queues.c \
	snapshot/query/rank.c \
	snapshot/query/requests.c \
	snapshot/query/search_process.c \
	snapshot/query/search_record.c snapshot/query/search_record.h \
	snapshot/query/values.c \
	snapshot/query/variable_handles.c snapshot/query/variable_handles.h
