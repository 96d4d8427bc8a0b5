/* Encoding a call's values. */
#ifndef CT_PAYLOAD_H
#define CT_PAYLOAD_H

#include <calltap/call.h>

/* The most words that ct_payload_encode() writes for the arguments of @site, or for its result. */
size_t ct_payload_bound(const calltap_site *site, bool is_result, size_t string_limit);

/* Whether each value of @site is one word, with no text and no description. */
bool ct_payload_is_plain(const calltap_site *site);

/* What the hints say of the result of @call, as enum ct_payload_flag. */
unsigned ct_payload_flags(calltap_call *call);

/* Write a struct ct_payload and the values to @words, and return how many words that took. */
size_t ct_payload_encode(calltap_call *call, bool is_result, size_t string_limit, uint64_t *words);

/* The same for a plain site. */
size_t ct_payload_encode_plain(calltap_call *call, bool is_result, uint64_t *words);

#endif
