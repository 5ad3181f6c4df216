noinst_LTLIBRARIES += report/libreport.la
report_libreport_la_SOURCES = \
	report/report.h
report_libreport_la_CPPFLAGS = $(AM_CPPFLAGS) $(JANSSON_CFLAGS)
