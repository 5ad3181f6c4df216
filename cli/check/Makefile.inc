bin_mpiq_SOURCES += \
	cli/check/command.c \
	cli/check/conduct.h \
	cli/check/inspect.c \
	cli/check/trials.c \
	cli/check/walk.c \
	cli/check/watch.c
