module_LTLIBRARIES += lib/mpiq/libmpiq_record_standard.la
lib_mpiq_libmpiq_record_standard_la_SOURCES = $(RECORDER_SOURCE_FILES) recorder/standard/abi.h \
	recorder/standard/mpi.h
lib_mpiq_libmpiq_record_standard_la_CPPFLAGS = $(AM_CPPFLAGS) $(REGISTRY_DEFINES) \
	-I$(srcdir)/recorder/standard
lib_mpiq_libmpiq_record_standard_la_CFLAGS = $(BASE_CFLAGS)
lib_mpiq_libmpiq_record_standard_la_LDFLAGS = $(RECORDER_LINK_FLAGS)
lib_mpiq_libmpiq_record_standard_la_LIBADD = -ldl
# The thousand wrappers take longer to compile than all else, and few programs have this ABI yet.
%_standard_la-wrappers.lo: CFLAGS += -O1 -g0
