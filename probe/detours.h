/* Probes that a command puts into a running process, and takes out again. Under the loader's lock.
 */
#ifndef CT_DETOURS_H
#define CT_DETOURS_H

#include "probe/loader.h"

/* Give @loaded the probes that @request asks for. What goes wrong becomes a notice. */
void ct_detours_install(struct ct_loaded *loaded, const struct ct_request *request);

/* Take them out, unless another request has them too. @is_alone says that no other thread exists.
 */
void ct_detours_remove(struct ct_loaded *loaded, const struct ct_request *request, bool is_alone);

/* For a module that is gone, whose memory this does not touch. */
void ct_detours_forget(struct ct_loaded *loaded);

#endif
