/* The values of a live call that only the process can put into words, for those who store them. */
#ifndef CT_DESCRIBE_H
#define CT_DESCRIBE_H

#include "format/value.h"

/* Whether the value says more than its bits and its description do. */
bool ct_needs_describing(const struct calltap_arg *arg);

/* Add what the call, which has ended, has written through argument @index. False if there is
 * nothing. */
bool ct_describe_output(struct ct_line *line, calltap_call *call, unsigned index);

#endif
