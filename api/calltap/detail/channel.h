/*
 * The channel between libcalltap and the command: a SOCK_SEQPACKET socket at FOLDER/PID.
 *
 * A request is one message of three texts that each end in a zero: the version, a verb and its
 * argument. The reply is lines of fields with tabs between them, in messages of any length; the
 * last line starts with "ok" or "error". After "lease" the connection stays, and the plug-in is
 * unloaded when the client ends it or dies. The argument of "send" is a plug-in's name and words,
 * each followed by a tab; a backslash escapes the next character. attach.h has the other way in.
 */
#ifndef CALLTAP_DETAIL_CHANNEL_H
#define CALLTAP_DETAIL_CHANNEL_H

#define CALLTAP_CHANNEL_VERSION_ "1"
#define CALLTAP_CHANNEL_MESSAGE_SIZE_ 32768

/* The folder, from the value of the variable or else /tmp, and the effective user id. */
#define CALLTAP_CHANNEL_VARIABLE_ "CALLTAP_RUNTIME_DIR"
#define CALLTAP_CHANNEL_FOLDER_ "%s/calltap-%u"

#endif
