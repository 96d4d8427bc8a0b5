/* Bytes on their way into the page. In Base64, no name can end an element or open a comment. */
#include "tools/page/pack.h"

#define ZLIB_CONST
#include <glib.h>
#include <string.h>
#include <zlib.h>

enum {
    LEVEL = 4, /* on columns of digits, higher ones take thrice as long and gain a few percent */
    CHUNK = 16384,
    MOST_AT_ONCE = 1 << 30,
};

struct pack {
    FILE *stream;
    z_stream zlib;
    int state; /* these two are the encoder's */
    int saved;
};

struct pack *pack_new(FILE *stream)
{
    struct pack *pack = g_new0(struct pack, 1);

    pack->stream = stream;
    if (deflateInit(&pack->zlib, LEVEL) != Z_OK)
        g_error("no memory to compress the page");
    return pack;
}

static void drain(struct pack *pack, int flush)
{
    unsigned char bytes[CHUNK];
    char text[2 * CHUNK];

    do {
        pack->zlib.next_out = bytes;
        pack->zlib.avail_out = sizeof bytes;
        deflate(&pack->zlib, flush);

        size_t length = g_base64_encode_step(bytes, sizeof bytes - pack->zlib.avail_out, FALSE,
                                             text, &pack->state, &pack->saved);

        fwrite(text, 1, length, pack->stream);
    } while (pack->zlib.avail_out == 0);
    pack->zlib.next_out = NULL;
}

void pack_add(struct pack *pack, const char *bytes, size_t size)
{
    for (size_t done = 0; done < size; done += MOST_AT_ONCE) {
        pack->zlib.next_in = (const unsigned char *)bytes + done;
        pack->zlib.avail_in = MIN(size - done, MOST_AT_ONCE);
        drain(pack, Z_NO_FLUSH);
    }
}

void pack_add_text(struct pack *pack, const char *text)
{
    pack_add(pack, text, strlen(text));
}

void pack_finish(struct pack *pack)
{
    char rest[sizeof "AA==\n"];

    drain(pack, Z_FINISH);
    fwrite(rest, 1, g_base64_encode_close(FALSE, rest, &pack->state, &pack->saved), pack->stream);
    deflateEnd(&pack->zlib);
    g_free(pack);
}
