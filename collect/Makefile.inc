noinst_LTLIBRARIES += collect/libcollect.la
collect_libcollect_la_SOURCES = \
	collect/child.c collect/child.h \
	collect/cluster.c collect/cluster.h \
	collect/collect.c collect/collect.h \
	collect/collection.c collect/collection.h \
	collect/host_processes.c collect/host_processes.h \
	collect/identity.c collect/identity.h \
	collect/idle_threads.c collect/idle_threads.h \
	collect/local.c collect/local.h \
	collect/local_jobs.c collect/local_jobs.h \
	collect/mpi_identity.c collect/mpi_identity.h \
	collect/node.c collect/node.h \
	collect/progress.c collect/progress.h \
	collect/progress_sampler.c collect/progress_sampler.h \
	collect/rank_reader.c collect/rank_reader.h \
	collect/remote.c collect/remote.h \
	collect/resample.c collect/resample.h \
	collect/sampler.c collect/sampler.h \
	collect/shared_pages.c collect/shared_pages.h \
	collect/slurm.c collect/slurm.h \
	collect/steadiness.c collect/steadiness.h \
	collect/thread_usage.c collect/thread_usage.h \
	collect/two_samples.c collect/two_samples.h \
	collect/users.c collect/users.h \
	collect/variable_reader.c collect/variable_reader.h \
	collect/worker.c collect/worker.h \
	collect/worlds.c collect/worlds.h
collect_libcollect_la_CPPFLAGS = $(AM_CPPFLAGS) $(ELF_CFLAGS) $(DWARF_CFLAGS)

UNIT_TESTS += tests/unit/test_resample
tests_unit_test_resample_LDADD = collect/libcollect.la snapshot/libfile.la debugger_shim/libshim.la \
	$(RECORD_LIBS) $(CMOCKA_LIBS)
