bin_PROGRAMS += bin/mpiq
bin_mpiq_SOURCES += \
	cli/command.c cli/command.h \
	cli/handle_command.c \
	cli/jobs_command.c \
	cli/list_commands.c \
	cli/list_ranks.c cli/list_ranks.h \
	cli/main.c \
	cli/options.c cli/options.h \
	cli/print_command.c \
	cli/round.c cli/round.h \
	cli/snapshot_command.c \
	cli/stacks_command.c \
	cli/why_command.c
include cli/check/Makefile.inc
include cli/run/Makefile.inc
bin_mpiq_CPPFLAGS = $(AM_CPPFLAGS) $(ELF_CFLAGS)
bin_mpiq_LDADD += \
	report/libwhy.la report/libreport.la diagnosis/libdiagnosis.la collect/libcollect.la \
	snapshot/libfile.la snapshot/libthreads.la snapshot/libquery.la snapshot/librecord.la \
	debugger_shim/plugin/libhost.la debugger_shim/libshim.la profiles/libprofiles.la \
	mpi_functions/libmpi_functions.la support/libsupport.la

dist_man1_MANS = cli/mpiq.1
completiondir = $(datadir)/bash-completion/completions
dist_completion_DATA = cli/completion/mpiq
