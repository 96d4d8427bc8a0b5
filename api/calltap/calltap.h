/* All of calltap's public interface. */
#ifndef CALLTAP_CALLTAP_H
#define CALLTAP_CALLTAP_H

#include <calltap/annotate.h>
#include <calltap/api.h>
#include <calltap/base.h>
#include <calltap/call.h>
#include <calltap/control.h>
#include <calltap/interpreter.h>
#include <calltap/metric.h>
#include <calltap/plugin.h>
#include <calltap/profiler.h>
#include <calltap/provider.h>
#include <calltap/runtime.h>
#include <calltap/site.h>
#include <calltap/timetrace.h>
#include <calltap/tracer.h>

#endif
