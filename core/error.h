/* Errors for callers, and warnings for when there is no caller to tell. */
#ifndef CT_ERROR_H
#define CT_ERROR_H

/* Remember which file standard error is. */
void ct_errors_init(void);

/* calltap_fail() without formatting, and so safe in a signal handler. */
int ct_fail_plainly(int error, const char *sentence);

/* -ENOMEM, with a sentence that says what the memory was for. */
int ct_fail_memory(const char *purpose);

#endif
