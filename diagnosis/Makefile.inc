noinst_LTLIBRARIES += diagnosis/libdiagnosis.la
diagnosis_libdiagnosis_la_SOURCES = \
	diagnosis/causes.c diagnosis/causes.h \
	diagnosis/causes_collectives.c \
	diagnosis/causes_messages.c \
	diagnosis/causes_peers.c \
	diagnosis/collectives.c diagnosis/collectives.h \
	diagnosis/cycles.c \
	diagnosis/diagnosis.c diagnosis/diagnosis.h \
	diagnosis/doubts.c diagnosis/doubts.h \
	diagnosis/findings.c diagnosis/findings.h \
	diagnosis/fold.c \
	diagnosis/gaps.c \
	diagnosis/graph.c diagnosis/graph.h \
	diagnosis/infer_wait.c \
	diagnosis/intake.c diagnosis/intake.h \
	diagnosis/intake_calls.c \
	diagnosis/intake_comms.c \
	diagnosis/intake_parts.h \
	diagnosis/intake_stacks.c \
	diagnosis/intake_values.c \
	diagnosis/job.c diagnosis/job.h \
	diagnosis/messages.c diagnosis/messages.h \
	diagnosis/passes.h \
	diagnosis/sets.c diagnosis/sets.h \
	diagnosis/text_builder.c diagnosis/text_builder.h \
	diagnosis/waits.c \
	diagnosis/words.c diagnosis/words.h

UNIT_TESTS += tests/unit/test_diagnosis
tests_unit_test_diagnosis_SOURCES = \
	tests/unit/diagnosis_cases.c tests/unit/diagnosis_cases.h \
	tests/unit/test_diagnosis.c
tests_unit_test_diagnosis_CPPFLAGS = $(AM_CPPFLAGS) $(JANSSON_CFLAGS)
tests_unit_test_diagnosis_LDADD = report/libwhy.la diagnosis/libdiagnosis.la $(RECORD_LIBS) \
	$(JANSSON_LIBS) $(CMOCKA_LIBS)
