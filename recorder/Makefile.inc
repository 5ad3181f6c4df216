RECORDER_SOURCE_FILES = recorder/abi.h recorder/attributes.c recorder/binding.c recorder/callers.c \
	recorder/calls.h recorder/collectives.c recorder/comms.c recorder/completion.c \
	recorder/datatypes.c recorder/derived.c recorder/errhandlers.c recorder/frames.c \
	recorder/extensions.c recorder/finalize.c recorder/freed_comms.c recorder/groups.c recorder/hidden_errors.c \
	recorder/lifecycle.c recorder/messages.c \
	recorder/messages.h recorder/records.h recorder/amounts.c recorder/freed_requests.c \
	recorder/journals.c recorder/journals.h recorder/completion.h recorder/transfers.h \
	recorder/requests.c recorder/record_index.c recorder/record_index.h \
	recorder/catalog.c recorder/catalog.h recorder/files.c recorder/infos.c recorder/ops.c \
	recorder/type_constructors.c recorder/wrappers.c mpi_functions/table.h $(REGISTRY_SOURCE_FILES)
# -Bsymbolic keeps our records apart from those of a runtime that links the registry too.
RECORDER_LINK_FLAGS = -module -avoid-version -shared -pthread -Wl,-Bsymbolic -Wl,-z,nodelete \
	-Wl,-z,defs -Wl,--version-script=$(srcdir)/recorder/exports.map
EXTRA_DIST += recorder/exports.map

if RECORD_OPENMPI
module_LTLIBRARIES += lib/mpiq/libmpiq_record_openmpi.la
lib_mpiq_libmpiq_record_openmpi_la_SOURCES = $(RECORDER_SOURCE_FILES)
lib_mpiq_libmpiq_record_openmpi_la_CPPFLAGS = $(AM_CPPFLAGS) $(REGISTRY_DEFINES) $(OPENMPI_CPPFLAGS)
lib_mpiq_libmpiq_record_openmpi_la_CFLAGS = $(BASE_CFLAGS)
lib_mpiq_libmpiq_record_openmpi_la_LDFLAGS = $(RECORDER_LINK_FLAGS)
lib_mpiq_libmpiq_record_openmpi_la_LIBADD = -ldl
endif

if RECORD_MPICH
module_LTLIBRARIES += lib/mpiq/libmpiq_record_mpich.la
lib_mpiq_libmpiq_record_mpich_la_SOURCES = $(RECORDER_SOURCE_FILES)
lib_mpiq_libmpiq_record_mpich_la_CPPFLAGS = $(AM_CPPFLAGS) $(REGISTRY_DEFINES) $(MPICH_CPPFLAGS)
lib_mpiq_libmpiq_record_mpich_la_CFLAGS = $(BASE_CFLAGS)
lib_mpiq_libmpiq_record_mpich_la_LDFLAGS = $(RECORDER_LINK_FLAGS)
lib_mpiq_libmpiq_record_mpich_la_LIBADD = -ldl
endif

if RECORD_ANY
include recorder/standard/Makefile.inc
include recorder/any/Makefile.inc
endif
