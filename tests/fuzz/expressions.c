/* A libFuzzer target for expressions: each is compiled for a site, and evaluated in its calls. */
#include "base/expression.h"

#include <calltap/provider.h>
#include <calltap/tracer.h>

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define REQUEST "&#0|40;len@0:u8;bits@8.3.4:i4;name@16:s;tag@12:a4;weight@24:f8;next@32:&#0"

struct params {
    const void *req;
    int id;
    const char *name;
    double share;
    long result;
};

static const calltap_site *site;
static const struct ct_expression *compiled;
static bool is_condition;

static void require(bool condition)
{
    if (!condition)
        abort();
}

/* A shortcut must agree with the nodes. */
static void evaluate(calltap_call *call, void *unused)
{
    struct ct_evaluation evaluation = {.call = call};
    char text[CT_MAX_EXPRESSION_TEXT + 1];

    (void)unused;
    if (compiled->class == CT_CLASS_TEXT)
        require(ct_evaluate_text(compiled, &evaluation, text) < sizeof text);
    else if (is_condition)
        require(ct_holds(compiled, call, 0) ==
                (ct_evaluate(compiled, &evaluation) != 0 && !evaluation.is_unknown));
    else if (compiled->shortcut.exists)
        require(ct_shortcut_value(&compiled->shortcut,
                                  calltap_call_arg(call, compiled->shortcut.index)) ==
                ct_evaluate(compiled, &evaluation));
    else
        ct_evaluate(compiled, &evaluation);
}

static void make_site(void)
{
    static const struct calltap_param params[] = {
        {{.name = "req",
          .type_name = "struct request *",
          .type = CALLTAP_TYPE_POINTER,
          .size = 8,
          .hints.details = REQUEST},
         offsetof(struct params, req)},
        {{.name = "id",
          .type_name = "int",
          .type = CALLTAP_TYPE_SIGNED,
          .size = 4,
          .hints.enumerators = "1=ONE "},
         offsetof(struct params, id)},
        {{.name = "name", .type_name = "char *", .type = CALLTAP_TYPE_STRING, .size = 8},
         offsetof(struct params, name)},
        {{.name = "share", .type_name = "double", .type = CALLTAP_TYPE_FLOAT, .size = 8},
         offsetof(struct params, share)},
        {{.name = "", .type_name = "long", .type = CALLTAP_TYPE_SIGNED, .size = 8},
         offsetof(struct params, result)},
    };
    const struct calltap_function function = {.size = sizeof function,
                                              .domain = "fuzz",
                                              .name = "lookup",
                                              .arg_count = 4,
                                              .args = params,
                                              .result = &params[4],
                                              .params_size = sizeof(struct params)};
    calltap_provider *provider;
    calltap_tracer *tracer;

    require(calltap_provider_create(NULL, NULL, &provider) == 0 &&
            calltap_provider_add(provider, &function, NULL, &site) == 0 &&
            calltap_tracer_create("fuzz", NULL, &tracer) == 0 &&
            calltap_tracer_subscribe(tracer, "fuzz:*", evaluate, evaluate) == 0 &&
            calltap_tracer_enable(tracer) == 0);
}

static void call_with(struct params params)
{
    struct calltap_handle handle;

    calltap_begin_function(site, &handle, &params, NULL);
    calltap_end(&handle);
}

static void *allocate(void *unused, size_t size)
{
    (void)unused;
    return malloc(size);
}

static void try_for(enum ct_purpose purpose, const char *text)
{
    static const void *request[5] = {NULL, NULL, "text", NULL, request};
    struct ct_compilation job = {
        .text = ct_span_of(text), .purpose = purpose, .site = site, .allocate = allocate};
    unsigned traits = 0;
    int status = ct_expressions_check("where", text, purpose, "*", &traits);

    require(status == 0 ||
            (status == -EINVAL && strstr(calltap_last_error(), "at column") != NULL));
    if (!ct_expression_compile(&job)) {
        require(job.fault.place <= strlen(text) && *job.fault.message != '\0');
        return;
    }
    compiled = job.expression;
    is_condition = purpose == CT_PURPOSE_CONDITION;
    call_with((struct params){request, 1, "name", 0.5, -1});
    call_with((struct params){(void *)8, INT32_MIN, (void *)UINTPTR_MAX, -1e300, INT64_MIN});
    call_with((struct params){0});
    free(job.expression);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = strndup((const char *)data, size);

    if (site == NULL)
        make_site();
    for (enum ct_purpose purpose = CT_PURPOSE_KEY; purpose <= CT_PURPOSE_CONDITION; purpose++)
        try_for(purpose, text);
    free(text);
    return 0;
}
