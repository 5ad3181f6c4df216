bin_mpiq_SOURCES += \
	cli/run/clues.c \
	cli/run/glance.c cli/run/glance.h \
	cli/run/preload.c cli/run/preload.h \
	cli/run/run.h \
	cli/run/run_command.c \
	cli/run/supervise.c \
	cli/run/watch.c
