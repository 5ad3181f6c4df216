noinst_LTLIBRARIES += mpi_functions/libmpi_functions.la
mpi_functions_libmpi_functions_la_SOURCES = \
	mpi_functions/argument_positions.c mpi_functions/argument_positions.h \
	mpi_functions/call_types.c mpi_functions/call_types.h \
	mpi_functions/table.h
mpi_functions_libmpi_functions_la_LIBADD = -lpthread

UNIT_TESTS += tests/unit/test_mpi_functions
tests_unit_test_mpi_functions_LDADD = mpi_functions/libmpi_functions.la $(CMOCKA_LIBS)
