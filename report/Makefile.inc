# The reports of report.h, which GDB loads too.
noinst_LTLIBRARIES += report/libobjects.la
report_libobjects_la_SOURCES = \
	report/comms.c \
	report/errhandlers.c \
	report/handle.c \
	report/objects.h \
	report/overview.c \
	report/phrases.c report/phrases.h \
	report/queues.c \
	report/report.h \
	report/requests.c \
	report/stack_tree.c report/stack_tree.h \
	report/stacks.c report/stacks.h \
	report/sheet.c report/sheet.h report/sheet_print.c report/sheet_private.h
report_libobjects_la_CPPFLAGS = $(AM_CPPFLAGS) $(YAJL_CFLAGS)

noinst_LTLIBRARIES += report/libreport.la
report_libreport_la_SOURCES =
report_libreport_la_CPPFLAGS = $(AM_CPPFLAGS) $(YAJL_CFLAGS)
report_libreport_la_LIBADD = report/libobjects.la
