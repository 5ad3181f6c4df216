bin_PROGRAMS += bin/mpiq
bin_mpiq_SOURCES += \
	cli/command.c cli/command.h \
	cli/commands.c \
	cli/gather.c cli/gather.h \
	cli/main.c \
	cli/options.c cli/options.h
bin_mpiq_CPPFLAGS = $(AM_CPPFLAGS) $(JANSSON_CFLAGS) $(ZLIB_CFLAGS)
bin_mpiq_LDADD += support/libsupport.la $(JANSSON_LIBS) $(ZLIB_LIBS)
