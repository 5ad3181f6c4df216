bin_mpiq_SOURCES += \
	cli/run/detect_mpi.c cli/run/detect_mpi.h \
	cli/run/preload.c cli/run/preload.h \
	cli/run/run.h \
	cli/run/run_command.c \
	cli/run/supervise.c \
	cli/run/watch.c
