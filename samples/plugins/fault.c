/*
 * A plug-in that makes calls fail, or delays them. This fails the 100th write with ENOSPC:
 *
 *     calltap run -w posix -p fault:filter=write,nth=100,errno=ENOSPC -- pigz -k big.tar
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include <calltap/calltap.h>

#include <errno.h>
#include <locale.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

struct fault {
    atomic_ullong calls;
    double nth;
    double fraction;
    double seed;
    double delay_ns;
    double result;
    bool has_result;
    bool fails;
    int error;
};

/* From 0 to 1, and the same for the same seed and number (the mixing step of SplitMix64). */
static double chance(uint64_t seed, uint64_t number)
{
    uint64_t bits = (seed << 32) + number * 0x9e3779b97f4a7c15;

    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return (double)((bits ^ bits >> 31) >> 11) * 0x1p-53;
}

/* What the site's recipe calls a failure; else NULL or -1. */
static int64_t usual_failure(const struct calltap_arg *result)
{
    if (result->hints.failure == CALLTAP_FAILURE_UNKNOWN)
        return result->type == CALLTAP_TYPE_SIGNED ? -1 : 0;
    if (result->hints.failure == CALLTAP_FAILURE_EQUAL)
        return result->hints.failure_value;
    return result->hints.failure_value + (result->hints.failure == CALLTAP_FAILURE_BELOW ? -1 : 1);
}

/* The low bytes of an integer come first on every machine that calltap runs on. */
static void set_result(const struct fault *fault, const struct calltap_arg *result, void *address)
{
    if (result->type == CALLTAP_TYPE_FLOAT && result->size == sizeof(float))
        *(float *)address = (float)fault->result;
    else if (result->type == CALLTAP_TYPE_FLOAT && result->size == sizeof(double))
        *(double *)address = fault->result;
    else if (result->type == CALLTAP_TYPE_FLOAT)
        *(long double *)address = fault->result;
    else if (result->type != CALLTAP_TYPE_OTHER && result->size <= sizeof(int64_t))
        memcpy(address,
               &(int64_t){fault->has_result ? (int64_t)fault->result : usual_failure(result)},
               result->size);
    else if (fault->result != 0)
        calltap_notice(
            "fault: a result that is no plain number is all zeros, whatever was asked for");
}

static void disturb(calltap_call *call, void *user)
{
    struct fault *fault = user;
    const struct calltap_arg *result = calltap_site_result(calltap_call_site(call));
    uint64_t number = ++fault->calls;
    uint64_t ns = (uint64_t)fault->delay_ns;

    if (fault->nth != 0 ? number != (uint64_t)fault->nth
                        : chance((uint64_t)fault->seed, number) >= fault->fraction)
        return;
    if (ns > 0)
        nanosleep(&(struct timespec){(time_t)(ns / 1000000000), (long)(ns % 1000000000)}, NULL);
    if (!fault->fails)
        return;
    if (calltap_call_skip(call) < 0) {
        calltap_notice(
            "fault: some selected calls cannot be skipped, and so were not made to fail");
        return;
    }
    if (fault->error != 0)
        *calltap_call_errno(call) = fault->error;
    else if (result != NULL && result->hints.sets_errno && !fault->has_result)
        *calltap_call_errno(call) = result->type == CALLTAP_TYPE_POINTER ? ENOMEM : EIO;
    if (result != NULL)
        set_result(fault, result, calltap_call_result(call));
}

static int get_number(const calltap_plugin *plugin, const char *name, double least, double most,
                      double *number)
{
    const char *text = calltap_plugin_option(plugin, name);
    char *end = NULL;

    if (text == NULL || strcasecmp(text, "NULL") == 0)
        return 0;
    *number = strtod_l(text, &end, newlocale(LC_ALL_MASK, "C", NULL));
    if (end == text || *end != '\0' || !(*number >= least && *number <= most))
        return calltap_fail(-EINVAL, "%s cannot be '%s'; write a number from %g to %g", name, text,
                            least, most);
    return 0;
}

static int get_errno(const calltap_plugin *plugin, int *error)
{
    const char *text = calltap_plugin_option(plugin, "errno");

    for (*error = text == NULL ? 0 : EHWPOISON; *error > 0; --*error) {
        if (strtol(text, NULL, 10) == *error ||
            strcasecmp(text, strerrorname_np(*error) ?: " ") == 0)
            return 0;
    }
    return text == NULL
               ? 0
               : calltap_fail(-EINVAL, "errno cannot be '%s'; write a name such as ENOSPC", text);
}

static int configure(const calltap_plugin *plugin, struct fault *fault)
{
    if (calltap_plugin_option(plugin, "filter") == NULL)
        return calltap_fail(-EINVAL, "say which calls to disturb, as in filter=write");
    if (get_number(plugin, "nth", 1, 1e15, &fault->nth) < 0 ||
        get_number(plugin, "fraction", 0, 1, &fault->fraction) < 0 ||
        get_number(plugin, "seed", 0, 1e9, &fault->seed) < 0 ||
        get_number(plugin, "result", -1e15, 1e15, &fault->result) < 0 ||
        get_errno(plugin, &fault->error) < 0 ||
        calltap_plugin_option_ns(plugin, "delay", &fault->delay_ns) < 0)
        return -EINVAL;
    fault->has_result = calltap_plugin_option(plugin, "result") != NULL;
    fault->fails =
        fault->has_result || fault->error != 0 || calltap_plugin_option(plugin, "delay") == NULL;
    return 0;
}

static int check(const calltap_plugin *plugin)
{
    return configure(plugin, &(struct fault){0});
}

static int start(calltap_plugin *plugin, void **state)
{
    struct fault *fault = *state = calloc(1, sizeof *fault);
    calltap_tracer *tracer = NULL;
    int status = fault == NULL ? -ENOMEM : configure(plugin, fault);

    if (status == 0)
        status = calltap_tracer_create("fault", fault, &tracer);
    if (status == 0)
        status = calltap_tracer_subscribe(tracer, NULL, disturb, NULL);
    if (status == 0)
        status = calltap_tracer_enable(tracer);
    if (status < 0)
        free(fault);
    return status;
}

static void stop(void *fault, bool drained)
{
    if (drained)
        free(fault);
}

static const struct calltap_option options[] = {
    {"nth", NULL, "Disturb only this call, counted from 1 over all matching sites"},
    {"fraction", "1", "Or else this share of the calls, from 0 to 1"},
    {"seed", "1", "Which calls that share picks"},
    {"result", NULL, "What a failed call returns; by default what its recipe calls a failure"},
    {"errno", NULL, "The errno that it leaves, such as ENOSPC"},
    {"delay", NULL, "Wait this long first; without result or errno the call then runs"},
    {NULL, NULL, NULL},
};

static const struct calltap_plugin_features features = {
    .size = sizeof features,
    .check = check,
    .stops_last = true,
    .needs_begin = true,
};

CALLTAP_PLUGIN_WITH("fault", "Makes calls fail, or delays them", options, start, stop, &features);
