noinst_LTLIBRARIES += support/libsupport.la
support_libsupport_la_SOURCES = \
	support/arena.c support/arena.h \
	support/duration.c support/duration.h \
	support/error.c support/error.h \
	support/freed_memory.h \
	support/hash_table.c support/hash_table.h \
	support/json_writer.c support/json_writer.h \
	support/memory.c support/memory.h \
	support/rank_set.c support/rank_set.h \
	support/text.c support/text.h \
	support/text_pool.c support/text_pool.h \
	support/work_steps.c support/work_steps.h
support_libsupport_la_CPPFLAGS = $(AM_CPPFLAGS) $(YAJL_CFLAGS)
support_libsupport_la_LIBADD = $(YAJL_LIBS)

UNIT_TESTS += tests/unit/test_rank_set
tests_unit_test_rank_set_LDADD = support/libsupport.la $(CMOCKA_LIBS)

UNIT_TESTS += tests/unit/test_duration
tests_unit_test_duration_LDADD = support/libsupport.la $(CMOCKA_LIBS)

UNIT_TESTS += tests/unit/test_hash_table
tests_unit_test_hash_table_LDADD = support/libsupport.la $(CMOCKA_LIBS)
