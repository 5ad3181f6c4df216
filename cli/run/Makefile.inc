bin_mpiq_SOURCES += \
	cli/run/budget.c cli/run/budget.h \
	cli/run/detect_mpi.c cli/run/detect_mpi.h \
	cli/run/end_job.c cli/run/end_job.h \
	cli/run/gaps.c cli/run/gaps.h \
	cli/run/hang_report.c cli/run/hang_report.h \
	cli/run/inspection.c cli/run/inspection.h \
	cli/run/preload.c cli/run/preload.h \
	cli/run/recovery.c cli/run/recovery.h \
	cli/run/run.h \
	cli/run/run_command.c \
	cli/run/schedule.c cli/run/schedule.h \
	cli/run/srun_export.c cli/run/srun_export.h \
	cli/run/supervise.c \
	cli/run/watch.c \
	cli/run/watch_state.c cli/run/watch_state.h

module_LTLIBRARIES += lib/mpiq/libmpiq_allow_attach.la
lib_mpiq_libmpiq_allow_attach_la_SOURCES = cli/run/allow_attach.c
lib_mpiq_libmpiq_allow_attach_la_CFLAGS = $(BASE_CFLAGS)
lib_mpiq_libmpiq_allow_attach_la_LDFLAGS = -module -avoid-version -shared
