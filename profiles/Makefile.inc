noinst_LTLIBRARIES += profiles/libprofiles.la
profiles_libprofiles_la_SOURCES = \
	profiles/abi.h \
	profiles/mpich.c \
	profiles/network.c \
	profiles/openmpi.c \
	profiles/profile.c profiles/profile.h \
	profiles/runtimes.h \
	profiles/sample.c \
	profiles/standard.c \
	profiles/system.c

UNIT_TESTS += tests/unit/test_profiles
tests_unit_test_profiles_LDADD = snapshot/librecord.la profiles/libprofiles.la $(CMOCKA_LIBS)
