/* Saying where a layer that is compiled into a library does not give what the user asked for. */
#ifndef CT_LAYER_NOTICES_H
#define CT_LAYER_NOTICES_H

#include "core/registry/site.h"

/* Both need the registry lock, and take the gates that a module has gained since @earlier. */
void ct_layer_notices_add_layer(struct ct_gate *latest, const struct ct_gate *earlier);
void ct_layer_notices_add_wrapper(const struct ct_gate *latest, const struct ct_gate *earlier);

#endif
