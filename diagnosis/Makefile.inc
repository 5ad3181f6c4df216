noinst_LTLIBRARIES += diagnosis/libdiagnosis.la
diagnosis_libdiagnosis_la_SOURCES = \
	diagnosis/call_types.c diagnosis/call_types.h \
	diagnosis/causes.c diagnosis/causes.h \
	diagnosis/causes_collectives.c \
	diagnosis/causes_messages.c \
	diagnosis/collectives.c \
	diagnosis/cycles.c \
	diagnosis/diagnosis.c diagnosis/diagnosis.h \
	diagnosis/findings.c diagnosis/findings.h \
	diagnosis/fold.c \
	diagnosis/gaps.c \
	diagnosis/graph.c diagnosis/graph.h \
	diagnosis/intake.c diagnosis/intake.h \
	diagnosis/intake_calls.c \
	diagnosis/intake_stacks.c \
	diagnosis/job.c diagnosis/job.h \
	diagnosis/messages.c \
	diagnosis/sets.c \
	diagnosis/table.c diagnosis/table.h \
	diagnosis/waits.c \
	diagnosis/words.c diagnosis/words.h
diagnosis_libdiagnosis_la_CPPFLAGS = $(AM_CPPFLAGS) $(YAJL_CFLAGS)

noinst_LTLIBRARIES += report/libwhy.la
report_libwhy_la_SOURCES = \
	report/why.h \
	report/why_dot.c \
	report/why_html.c report/why_html.h \
	report/why_json.c \
	report/why_svg.c \
	report/why_text.c \
	report/why_words.c report/why_words.h
report_libwhy_la_CPPFLAGS = $(AM_CPPFLAGS) $(YAJL_CFLAGS)

bin_mpiq_SOURCES += cli/why_command.c
DIAGNOSIS_LIBS = report/libwhy.la diagnosis/libdiagnosis.la snapshot/libsnapshot.la \
	support/libsupport.la $(YAJL_LIBS)
bin_mpiq_LDADD += $(DIAGNOSIS_LIBS)

UNIT_TESTS += tests/unit/test_diagnosis
tests_unit_test_diagnosis_SOURCES = \
	tests/unit/diagnosis_cases.c tests/unit/diagnosis_cases.h \
	tests/unit/test_diagnosis.c
tests_unit_test_diagnosis_CPPFLAGS = $(AM_CPPFLAGS) $(YAJL_CFLAGS)
tests_unit_test_diagnosis_LDADD = $(DIAGNOSIS_LIBS) $(CMOCKA_LIBS)
