noinst_LTLIBRARIES += diagnosis/libdiagnosis.la
diagnosis_libdiagnosis_la_SOURCES = \
	diagnosis/activity.c diagnosis/activity.h diagnosis/changes.c diagnosis/intake_activity.c \
	diagnosis/activity_words.c diagnosis/activity_words.h \
	diagnosis/callers.c diagnosis/callers.h \
	diagnosis/advice.c diagnosis/advice.h \
	diagnosis/candidates.c diagnosis/candidates.h \
	diagnosis/causes.c diagnosis/causes.h \
	diagnosis/causes_collectives.c \
	diagnosis/causes_drift.c \
	diagnosis/causes_envelopes.c \
	diagnosis/causes_histories.c \
	diagnosis/causes_leaders.c \
	diagnosis/causes_messages.c \
	diagnosis/causes_peers.c \
	diagnosis/causes_requests.c \
	diagnosis/causes_sizes.c \
	diagnosis/causes_unrecorded.c \
	diagnosis/causes_wildcards.c \
	diagnosis/causes_windows.c \
	diagnosis/collective_kinds.c \
	diagnosis/collective_search.h \
	diagnosis/collective_words.c \
	diagnosis/collectives.c diagnosis/collectives.h \
	diagnosis/counts.c diagnosis/counts.h \
	diagnosis/cycles.c \
	diagnosis/diagnosis.c diagnosis/diagnosis.h \
	diagnosis/doubts.c diagnosis/doubts.h \
	diagnosis/findings.c diagnosis/findings.h \
	diagnosis/fold.c \
	diagnosis/gaps.c \
	diagnosis/graph.c diagnosis/graph.h \
	diagnosis/infer_wait.c \
	diagnosis/intake.c diagnosis/intake.h \
	diagnosis/intake_arguments.c \
	diagnosis/intake_calls.c \
	diagnosis/intake_collectives.c \
	diagnosis/intake_comms.c \
	diagnosis/intake_messages.c \
	diagnosis/intake_parts.h \
	diagnosis/intake_stacks.c \
	diagnosis/intake_values.c \
	diagnosis/job.c diagnosis/job.h \
	diagnosis/messages.c diagnosis/messages.h \
	diagnosis/operation_nodes.c diagnosis/operation_nodes.h \
	diagnosis/outlooks.c diagnosis/outlooks.h \
	diagnosis/passes.h \
	diagnosis/places.c diagnosis/places.h \
	diagnosis/past_transfers.h \
	diagnosis/prospects.c diagnosis/prospects.h \
	diagnosis/sends.c diagnosis/sends.h \
	diagnosis/sets.c diagnosis/sets.h \
	diagnosis/shared_sets.c diagnosis/shared_sets.h \
	diagnosis/strays.c diagnosis/strays.h \
	diagnosis/text_builder.c diagnosis/text_builder.h \
	diagnosis/transit.c diagnosis/transit.h \
	diagnosis/unreceived.c diagnosis/unreceived.h \
	diagnosis/verdict.c \
	diagnosis/waits.c \
	diagnosis/words.c diagnosis/words.h \
	diagnosis/worlds.c diagnosis/worlds.h

check_LTLIBRARIES += tests/unit/libdiagnosis_cases.la
tests_unit_libdiagnosis_cases_la_SOURCES = tests/unit/diagnosis_cases.c tests/unit/diagnosis_cases.h
tests_unit_libdiagnosis_cases_la_CPPFLAGS = $(AM_CPPFLAGS) $(JANSSON_CFLAGS)
DIAGNOSIS_TEST_LIBS = tests/unit/libdiagnosis_cases.la report/libwhy.la diagnosis/libdiagnosis.la \
	$(RECORD_LIBS) $(JANSSON_LIBS) $(CMOCKA_LIBS)

UNIT_TESTS += tests/unit/test_diagnosis tests/unit/test_evidence
tests_unit_test_diagnosis_CPPFLAGS = $(AM_CPPFLAGS) $(JANSSON_CFLAGS)
tests_unit_test_diagnosis_LDADD = $(DIAGNOSIS_TEST_LIBS)
tests_unit_test_evidence_CPPFLAGS = $(AM_CPPFLAGS) $(JANSSON_CFLAGS)
tests_unit_test_evidence_LDADD = $(DIAGNOSIS_TEST_LIBS)
