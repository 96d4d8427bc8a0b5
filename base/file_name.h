/*
 * The files and peers behind descriptors, as text. These take no lock and no malloc(), and change
 * errno. Each cuts its text to fit @size with a zero, and returns its length.
 */
#ifndef CT_FILE_NAME_H
#define CT_FILE_NAME_H

#include <stddef.h>
#include <stdint.h>

/* How the name of one that is not open starts, or of any without /proc. */
#define CT_NO_DESCRIPTOR "descriptor "

/* Which end of a connection a socket is. */
enum ct_end {
    CT_END_UNKNOWN,
    CT_END_SERVER,
    CT_END_CLIENT,
};

/* Such as "/etc/passwd", "pipe:[4711]", "tcp 10.0.0.5:5432" or "unix /run/db.sock". */
size_t ct_descriptor_name(int fd, enum ct_end end, char *text, size_t size);

/* The same for @fd, as if it were connected to the socket address at @address. */
size_t ct_peer_name(int fd, enum ct_end end, uintptr_t address, size_t length, char *text,
                    size_t size);

/* The path at @address as the program gave it, made absolute from the descriptor @folder. */
size_t ct_path_name(int folder, uintptr_t address, char *text, size_t size);

/*
 * Such as "10.0.0.5:5432", "[::1]:80", "/run/db.sock" or "@abstract". @length is SIZE_MAX where it
 * is not known. Return 0 if it cannot be read.
 */
size_t ct_socket_address_name(uintptr_t address, size_t length, char *text, size_t size);

#endif
