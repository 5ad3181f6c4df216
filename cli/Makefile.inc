bin_PROGRAMS += bin/mpiq
bin_mpiq_SOURCES += \
	cli/child.c cli/child.h \
	cli/command.c cli/command.h \
	cli/fan_out.c cli/fan_out.h \
	cli/gather.c cli/gather.h cli/gathering.h \
	cli/gather_cluster.c \
	cli/gather_local.c \
	cli/host_processes.c cli/host_processes.h \
	cli/identity.c cli/identity.h \
	cli/jobs_command.c \
	cli/list_commands.c \
	cli/local_jobs.c cli/local_jobs.h \
	cli/look.c cli/look.h \
	cli/main.c \
	cli/options.c cli/options.h \
	cli/snapshot_command.c \
	cli/stacks_command.c \
	cli/survey.c cli/survey.h \
	cli/worker.c cli/worker.h
bin_mpiq_CPPFLAGS = $(AM_CPPFLAGS) $(ELF_CFLAGS) $(YAJL_CFLAGS) $(ZLIB_CFLAGS)
bin_mpiq_LDADD += $(SNAPSHOT_READER_LIBS)

noinst_LTLIBRARIES += snapshot/libfile.la
snapshot_libfile_la_SOURCES = \
	snapshot/file.h \
	snapshot/file_lines.c snapshot/file_lines.h \
	snapshot/file_merge.c snapshot/file_merge.h \
	snapshot/file_parser.c snapshot/file_parser.h \
	snapshot/file_read.c \
	snapshot/file_write.c
snapshot_libfile_la_CPPFLAGS = $(AM_CPPFLAGS) $(YAJL_CFLAGS) $(ZLIB_CFLAGS)
snapshot_libfile_la_LIBADD = $(ZLIB_LIBS) -lpthread

SNAPSHOT_READER_LIBS = report/libreport.la snapshot/libfile.la snapshot/libsnapshot.la \
	debugger_shim/plugin/libhost.la debugger_shim/libshim.la support/libsupport.la $(YAJL_LIBS)

FUZZERS += tests/fuzz/fuzz_snapshot
tests_fuzz_fuzz_snapshot_CPPFLAGS = $(AM_CPPFLAGS) $(YAJL_CFLAGS)
tests_fuzz_fuzz_snapshot_LDADD = $(DIAGNOSIS_LIBS) $(SNAPSHOT_READER_LIBS)
tests_fuzz_fuzz_snapshot_LDFLAGS = $(FUZZER_FLAGS)

dist_man1_MANS = cli/mpiq.1
completiondir = $(datadir)/bash-completion/completions
dist_completion_DATA = cli/completion/mpiq
