/* calltap log: listing the pieces of a stream as one. */
#ifndef CLI_LOG_PIECES_H
#define CLI_LOG_PIECES_H

#include "tools/render/listing.h"

/* Go through @listing as it will be shown, without showing it. */
typedef void listing_rehearsal(const struct listing *listing, void *data);

/* For each piece among @files, by its path: the struct listing_options to list it with. */
GHashTable *log_plan_pieces(const GPtrArray *files, const struct listing_options *options,
                            listing_rehearsal *rehearse, void *data);

#endif
