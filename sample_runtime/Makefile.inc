support_libsupport_la_SOURCES += support/children.c support/children.h

bin_PROGRAMS += bin/mpiq-sample-run
bin_mpiq_sample_run_SOURCES = sample_runtime/launcher.c sample_runtime/launch.h
bin_mpiq_sample_run_LDADD = support/libsupport.la

# The runtime is linked into programs, whose own names must not clash with its inner ones. So its
# objects are first joined into one, in which only the interface stays global.
noinst_PROGRAMS += sample_runtime/joined
sample_runtime_joined_SOURCES = \
	sample_runtime/attributes.c \
	sample_runtime/basic_types.h \
	sample_runtime/call.c sample_runtime/call.h \
	sample_runtime/catalog.c sample_runtime/catalog.h \
	sample_runtime/collectives.c sample_runtime/collectives.h \
	sample_runtime/comm.c sample_runtime/comm.h \
	sample_runtime/comm_constructors.c \
	sample_runtime/completion.c \
	sample_runtime/data.c sample_runtime/data.h \
	sample_runtime/datatype.c sample_runtime/datatype.h \
	sample_runtime/environment.c \
	sample_runtime/errors.c sample_runtime/errors.h \
	sample_runtime/fatal.c sample_runtime/fatal.h \
	sample_runtime/group.c \
	sample_runtime/matching.c sample_runtime/matching.h \
	sample_runtime/op.c sample_runtime/op.h \
	sample_runtime/point_to_point.c \
	sample_runtime/records.h \
	sample_runtime/request.c sample_runtime/request.h \
	sample_runtime/topology.c \
	sample_runtime/transport.c sample_runtime/transport.h \
	sample_runtime/type_constructors.c \
	sample_runtime/type_map.c sample_runtime/type_map.h
sample_runtime_joined_CFLAGS = $(BASE_CFLAGS) -fPIC
sample_runtime_joined_LDADD = lib/libmpiq_registry.a
sample_runtime_joined_LINK = $(CC) -r -nostdlib -o $@

lib/mpiq/libmpiq_sample.a: sample_runtime/joined$(EXEEXT)
	$(AM_V_GEN)$(MKDIR_P) $(@D) && rm -f $@ && \
	  $(OBJCOPY) --wildcard -G 'MPI_*' -G mpiq_registry -G MPIR_dll_name -G mpidbg_dll_locations \
	    sample_runtime/joined$(EXEEXT) sample_runtime/mpiq_sample.o && \
	  $(AR) crs $@ sample_runtime/mpiq_sample.o

bin/mpiq-sample-cc: sample_runtime/mpiq-sample-cc.sh
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(INSTALL_SCRIPT) $(srcdir)/sample_runtime/mpiq-sample-cc.sh $@

include/mpiq/sample/mpi.h: sample_runtime/mpi.h
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(INSTALL_DATA) $(srcdir)/sample_runtime/mpi.h $@

# mpiq-sample-cc finds these relative to itself. mpi.h stays out of the way of a real MPI's.
samplelibrarydir = $(moduledir)
samplelibrary_DATA = lib/mpiq/libmpiq_sample.a
sampleheaderdir = $(exec_prefix)/include/mpiq/sample
sampleheader_HEADERS = sample_runtime/mpi.h
bin_SCRIPTS += bin/mpiq-sample-cc
ALL_LOCAL += include/mpiq/sample/mpi.h
EXTRA_DIST += sample_runtime/mpiq-sample-cc.sh
CLEANFILES += bin/mpiq-sample-cc include/mpiq/sample/mpi.h lib/mpiq/libmpiq_sample.a \
	sample_runtime/mpiq_sample.o
