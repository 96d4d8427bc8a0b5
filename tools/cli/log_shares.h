/* calltap log --last: sharing out the events of a stream among its pieces. */
#ifndef CLI_LOG_SHARES_H
#define CLI_LOG_SHARES_H

#include "tools/render/listing.h"

/* Go through @listing as it will be shown, without showing it. */
typedef void listing_rehearsal(const struct listing *listing, void *data);

/*
 * For each piece among @files, by its path: a GArray for listing_options.shares. A piece that has
 * none of the last events is taken out of @files.
 */
GHashTable *log_share_out(GPtrArray *files, const struct listing_options *options,
                          listing_rehearsal *rehearse, void *data);

#endif
