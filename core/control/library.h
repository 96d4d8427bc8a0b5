/* Loading a library that a command has handed over. */
#ifndef CT_LIBRARY_H
#define CT_LIBRARY_H

/*
 * Load @first_try, if that is not "" and the process has it; else the copy in @fd, by the name
 * @fd_folder and its number. The copy then goes by @path. Return NULL with a message on failure.
 */
void *ct_library_open(const char *first_try, const char *path, const char *fd_folder, int fd);

#endif
