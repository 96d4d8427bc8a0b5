ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/api -I$(srcdir)
AM_CFLAGS = -std=gnu11 -fexceptions -pthread $(BUILD_FLAGS)
AM_CCASFLAGS = -Wa,-I$(srcdir)

EXTRA_DIST = quickstart scripts core/libcalltap.abi core/libcalltap.abignore core/libcalltap.map
noinst_LTLIBRARIES =
noinst_PROGRAMS =
CLEANFILES =

# For code that runs once for each event. Vectorising pairs of fields only adds instructions, and a
# vector load stalls on the two stores before it.
SPEED_FLAGS = -fno-tree-slp-vectorize $(BRANCH_FLAGS) $(LTO_FLAGS)

# The library

LIBRARY_FLAGS = $(AM_CFLAGS) -fvisibility=hidden -fno-semantic-interposition $(SPEED_FLAGS)

apidir = $(includedir)/calltap
api_HEADERS = \
	api/calltap/abi.h \
	api/calltap/annotate.h \
	api/calltap/api.h \
	api/calltap/base.h \
	api/calltap/call.h \
	api/calltap/calltap.h \
	api/calltap/calltap.hpp \
	api/calltap/control.h \
	api/calltap/interpreter.h \
	api/calltap/metric.h \
	api/calltap/plugin.h \
	api/calltap/probe.h \
	api/calltap/profiler.h \
	api/calltap/provider.h \
	api/calltap/runtime.h \
	api/calltap/site.h \
	api/calltap/timetrace.h \
	api/calltap/tracer.h

detaildir = $(apidir)/detail
detail_HEADERS = \
	api/calltap/detail/annotate.h \
	api/calltap/detail/api.h \
	api/calltap/detail/attach.h \
	api/calltap/detail/channel.h \
	api/calltap/detail/code.h \
	api/calltap/detail/each.h \
	api/calltap/detail/generated.h \
	api/calltap/detail/handshake.h \
	api/calltap/detail/layer.h \
	api/calltap/detail/profiler.h \
	api/calltap/detail/lookup.h \
	api/calltap/detail/module.h \
	api/calltap/detail/optional.h \
	api/calltap/detail/preload.h \
	api/calltap/detail/reals.h \
	api/calltap/detail/types.h \
	api/calltap/detail/wrapper.h

include base/base.am
include base/calling/calling.am
include core/core.am
include format/format.am
include tracers/tracers.am

# nodelete: calls still arrive after dlclose(). now: the lazy binder must not run in a handler.
lib_LTLIBRARIES = libcalltap.la
libcalltap_la_CFLAGS = $(LIBRARY_FLAGS)
libcalltap_la_SOURCES = libcalltap.c
libcalltap_la_LIBADD = libcore.la libtracers.la libformat.la
EXTRA_libcalltap_la_DEPENDENCIES = core/libcalltap.map
libcalltap_la_LDFLAGS = -version-info 0:0:0 -Wl,--version-script=$(srcdir)/core/libcalltap.map \
	-Wl,-z,nodelete -Wl,-z,now -Wl,-Bsymbolic-functions -Wl,--as-needed $(LTO_FLAGS)

# At a release, so that the symbols which it adds are guarded too.
abi-baseline: libcalltap.la
	abidw --drop-undefined-syms --exported-interfaces-only --no-corpus-path --no-comp-dir-path \
		--no-show-locs --short-locs --no-elf-needed --type-id-style hash .libs/libcalltap.so \
		>$(srcdir)/core/libcalltap.abi

include probe/probe.am
include tracers/sampler/sampler.am
include tracers/preloaded/preloaded.am

include tools/tools.am
include tools/plan/plan.am
include tools/wrap/wrap.am

# Samples

MODULE_FLAGS = -module -avoid-version -shared

# Gives a library that is not installed a shared form.
UNINSTALLED_SHARED = -avoid-version -shared -rpath /nowhere

noinst_LTLIBRARIES += samples/kv/libkv.la
samples_kv_libkv_la_SOURCES = samples/kv/kv.c samples/kv/kv.h samples/kv/kv_trace.h
samples_kv_libkv_la_LIBADD = libcalltap.la
samples_kv_libkv_la_LDFLAGS = $(UNINSTALLED_SHARED)

EXTRA_DIST += samples/geo

noinst_PROGRAMS += samples/toggle
samples_toggle_LDADD = samples/kv/libkv.la libcalltap.la

noinst_PROGRAMS += samples/provider
samples_provider_LDADD = libcalltap.la

plugindir = $(libdir)/calltap/plugins
plugin_LTLIBRARIES = \
	samples/plugins/count.la \
	samples/plugins/fault.la \
	samples/plugins/leaks.la \
	samples/plugins/slow.la \
	samples/plugins/usage.la
samples_plugins_count_la_LIBADD = libcalltap.la
samples_plugins_count_la_LDFLAGS = $(MODULE_FLAGS)
samples_plugins_fault_la_LIBADD = libcalltap.la
samples_plugins_fault_la_LDFLAGS = $(MODULE_FLAGS)
samples_plugins_leaks_la_LIBADD = libcalltap.la
samples_plugins_leaks_la_LDFLAGS = $(MODULE_FLAGS)
samples_plugins_slow_la_LIBADD = libcalltap.la
samples_plugins_slow_la_LDFLAGS = $(MODULE_FLAGS)
samples_plugins_usage_la_LIBADD = libcalltap.la
samples_plugins_usage_la_LDFLAGS = $(MODULE_FLAGS)

if WRAP
plugin_LTLIBRARIES += samples/plugins/slowsql.la
samples_plugins_slowsql_la_LIBADD = libcalltap.la
samples_plugins_slowsql_la_LDFLAGS = $(MODULE_FLAGS)

# It includes the generated header by its installed name.
AM_CPPFLAGS += -Iinclude $(SQLITE_CFLAGS)
slowsql_object = samples/plugins/slowsql.lo
$(slowsql_object): include/calltap/wrappers/sqlite3_trace.h
include/calltap/wrappers/%.h: wrappers/%.h
	$(AM_V_GEN)$(MKDIR_P) $(@D) && cp $< $@
endif

include wrappers/wrappers.am
include install/install.am

# libtool links these again at install, against the installed library.
install_plugins = install-pluginLTLIBRARIES install-preloadLTLIBRARIES install-wrapperLTLIBRARIES \
	install-generatorPROGRAMS install-plannerPROGRAMS
$(install_plugins): install-libLTLIBRARIES

include tests/tests.am
