bin_mpiq_SOURCES += \
	cli/check/command.c \
	cli/check/conduct.c cli/check/conduct.h \
	cli/check/inspect.c cli/check/inspect.h \
	cli/check/intercept.c cli/check/intercept.h \
	cli/check/result.c cli/check/result.h \
	cli/check/trials.c cli/check/trials.h \
	cli/check/walk.c cli/check/walk.h \
	cli/check/walk_objects.c cli/check/walk_objects.h
