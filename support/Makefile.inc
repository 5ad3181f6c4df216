noinst_LTLIBRARIES += support/libsupport.la
support_libsupport_la_SOURCES = \
	support/error.c support/error.h \
	support/memory.c support/memory.h \
	support/rank_set.c support/rank_set.h \
	support/text.c support/text.h
support_libsupport_la_CPPFLAGS = $(AM_CPPFLAGS) $(JANSSON_CFLAGS)
support_libsupport_la_LIBADD = $(JANSSON_LIBS)

UNIT_TESTS += tests/unit/test_rank_set
tests_unit_test_rank_set_LDADD = support/libsupport.la $(CMOCKA_LIBS)
