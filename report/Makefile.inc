# The reports of report.h and stacks.h, which GDB loads too.
noinst_LTLIBRARIES += report/libobjects.la
report_libobjects_la_SOURCES = \
	report/comm_index.c report/comm_index.h \
	report/comms.c \
	report/datatypes.c \
	report/errhandlers.c \
	report/fold.h \
	report/handle.c \
	report/json.c \
	report/objects.h \
	report/other_objects.c \
	report/overview.c \
	report/phrases.c report/phrases.h \
	report/queues.c \
	report/report.h \
	report/requests.c \
	report/stack_tree.c report/stack_tree.h \
	report/stacks.c report/stacks.h \
	report/text_table.c report/text_table.h \
	report/text_table_print.c \
	report/text_table_private.h

noinst_LTLIBRARIES += report/libreport.la
report_libreport_la_SOURCES = \
	report/value_text.c report/value_text.h \
	report/variables.c report/variables.h
report_libreport_la_LIBADD = report/libobjects.la

# The reports of why.h, which need the diagnosis.
noinst_LTLIBRARIES += report/libwhy.la
report_libwhy_la_SOURCES = \
	report/source_line.c report/source_line.h \
	report/why.h \
	report/why_activity.c report/why_activity.h \
	report/why_dot.c \
	report/why_findings.c report/why_findings.h \
	report/why_html.c report/why_html.h \
	report/why_json.c \
	report/why_places.c report/why_places.h \
	report/why_shared_sets.c report/why_shared_sets.h \
	report/why_svg.c \
	report/why_text.c \
	report/why_words.c report/why_words.h
