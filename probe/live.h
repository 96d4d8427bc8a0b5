/* Patching a function that other threads may be running. */
#ifndef CT_LIVE_H
#define CT_LIVE_H

#include "probe/stub_area.h"

#include <calltap/detail/attach.h>

struct ct_live_patch {
    struct ct_stub_data *data;
    uintptr_t address; /* of its jump */
    uint8_t jump[CALLTAP_PRIVATE_LONG_JUMP];
};

/* Lead @function to the stub of @probe, which is not armed. Return 0, or an error with a message.
 */
int ct_live_patch(uintptr_t function, const char *name, struct ct_probe *probe,
                  struct ct_live_patch *patch);

/* The same, but only fill in @patch, for a command to write while it holds the threads. False if it
 * cannot. */
bool ct_live_prepare(uintptr_t function, struct ct_probe *probe,
                     struct calltap_private_patch *patch);

/*
 * For each processor: make the instruction of @length bytes at @address, which is writable, jump to
 * @stub in one step, and change no other. False if there is no way.
 */
bool ct_replace_instruction(uintptr_t address, unsigned length, uintptr_t stub);

#endif
