pkginclude_HEADERS += include/mpiq_registry.h

# Static, and position-independent so that it links into a shared MPI library.
registrydir = $(libdir)
registry_LIBRARIES = lib/libmpiq_registry.a
REGISTRY_SOURCE_FILES = registry/members.h registry/plugin_path.c registry/registry.c
REGISTRY_DEFINES = -DMPIQ_MODULE_DIR='"$(moduledir)"'
lib_libmpiq_registry_a_SOURCES = $(REGISTRY_SOURCE_FILES)
lib_libmpiq_registry_a_CPPFLAGS = $(AM_CPPFLAGS) $(REGISTRY_DEFINES)
lib_libmpiq_registry_a_CFLAGS = $(BASE_CFLAGS) -fPIC

pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = registry/mpiq-registry.pc
EXTRA_DIST += registry/mpiq-registry.pc.in
CLEANFILES += registry/mpiq-registry.pc

registry/mpiq-registry.pc: registry/mpiq-registry.pc.in Makefile
	$(AM_V_GEN)$(MKDIR_P) registry && \
	  relative() { realpath -ms --relative-to='$(pkgconfigdir)' "$$1"; } && \
	  sed -e "s|[@]includedir@|$$(relative '$(pkgincludedir)')|" \
	      -e "s|[@]moduledir@|$$(relative '$(moduledir)')|" -e 's|[@]version@|$(VERSION)|' \
	      $(srcdir)/registry/mpiq-registry.pc.in > $@

readers_libreaders_la_SOURCES += readers/registry/calls.c readers/registry/comms.c \
	readers/registry/catalog.c readers/registry/datatypes.c readers/registry/derived.c \
	readers/registry/journals.c \
	readers/registry/merge.c readers/registry/merge.h readers/registry/merge_comms.c \
	readers/registry/merge_requests.c readers/registry/process.c readers/registry/reading.c \
	readers/registry/reading.h readers/registry/requests.c readers/registry/status.c \
	readers/registry/traffic.c

UNIT_TESTS += tests/unit/test_registry_reader
tests_unit_test_registry_reader_LDADD = $(PLUGIN_TEST_LIBS) $(CMOCKA_LIBS)

UNIT_TESTS += tests/unit/test_merge
tests_unit_test_merge_LDADD = $(PLUGIN_TEST_LIBS) $(CMOCKA_LIBS)

UNIT_TESTS += tests/unit/test_catalog_reader
tests_unit_test_catalog_reader_LDADD = $(PLUGIN_TEST_LIBS) $(CMOCKA_LIBS)
