/* Finding a thread at a safe point, and having it start one of ours. */
#ifndef ATTACH_BORROW_H
#define ATTACH_BORROW_H

#include "tools/attach/image.h"
#include "tools/attach/x86_64/boot.h"

/* It fills in the answers in @start. */
bool borrow_thread(struct image *image, struct boot_start *start, unsigned intents, GError **error);

#endif
