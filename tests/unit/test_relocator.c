/*
 * The relocator of x86-64, on the entry of every function of real libraries. What it writes is
 * decoded in full, and must do to the same addresses what the original did.
 */
#include "probe/code.h"

#include <Zydis/Zydis.h>
#include <dlfcn.h>
#include <link.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>

#include <cmocka.h>

struct stream {
    const uint8_t *bytes;
    uintptr_t address;
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    uint64_t named; /* the address that the instruction names by a distance, or 0 */
};

static void advance(struct stream *stream)
{
    ZydisDecoder decoder;

    stream->bytes += stream->instruction.length;
    stream->address += stream->instruction.length;
    stream->named = 0;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    assert_true(
        ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, stream->bytes, ZYDIS_MAX_INSTRUCTION_LENGTH,
                                            &stream->instruction, stream->operands)));
    for (int i = 0; i < stream->instruction.operand_count_visible; i++) {
        if (stream->instruction.attributes & ZYDIS_ATTRIB_IS_RELATIVE && stream->named == 0)
            ZydisCalcAbsoluteAddress(&stream->instruction, &stream->operands[i], stream->address,
                                     &stream->named);
    }
}

static void check_call(const struct stream *original, struct stream *moved)
{
    uint64_t pushed = (uint32_t)moved->operands[0].imm.value.u;

    assert_int_equal(moved->instruction.mnemonic, ZYDIS_MNEMONIC_PUSH);
    advance(moved);
    assert_int_equal(pushed | moved->operands[1].imm.value.u << 32,
                     original->address + original->instruction.length);
    advance(moved);
    assert_int_equal(moved->instruction.mnemonic, ZYDIS_MNEMONIC_JMP);
    assert_int_equal(moved->operands[0].type, original->operands[0].type);
    assert_int_equal(moved->named, original->named);
}

static void check_moved(struct stream *original, struct stream *moved, uintptr_t end)
{
    for (advance(original), advance(moved); original->address < end;
         advance(original), advance(moved)) {
        ZydisInstructionCategory category = original->instruction.meta.category;

        if (category == ZYDIS_CATEGORY_CALL) {
            check_call(original, moved);
            return;
        }
        assert_int_equal(moved->instruction.mnemonic, original->instruction.mnemonic);
        if (original->instruction.mnemonic == ZYDIS_MNEMONIC_JRCXZ)
            return;
        assert_int_equal(moved->named, original->named);
        if (original->named == 0)
            assert_memory_equal(moved->bytes, original->bytes, original->instruction.length);
        if (category == ZYDIS_CATEGORY_UNCOND_BR || category == ZYDIS_CATEGORY_RET ||
            original->instruction.mnemonic == ZYDIS_MNEMONIC_UD2)
            return;
        if (original->address + original->instruction.length == end)
            break;
    }
    advance(moved);
    assert_int_equal(moved->instruction.mnemonic, ZYDIS_MNEMONIC_JMP);
    assert_int_equal(moved->named, end);
}

static bool check_entry(const uint8_t *entry, unsigned least)
{
    uint8_t bytes[CT_MAX_RELOCATED + ZYDIS_MAX_INSTRUCTION_LENGTH] = {0};
    struct ct_code code = {bytes, (uintptr_t)entry - (1 << 28), 0};
    unsigned length;

    if (calltap_private_displace(entry, CT_MAX_DISPLACED, least, &length) != NULL)
        return false;
    assert_null(ct_relocate(&code, entry, length, (uintptr_t)entry, NULL));
    assert_in_range(code.size, 1, CT_MAX_RELOCATED);
    check_moved(&(struct stream){.bytes = entry, .address = (uintptr_t)entry},
                &(struct stream){.bytes = bytes, .address = code.address},
                (uintptr_t)entry + length);
    return true;
}

/* The table of .eh_frame_hdr has the start of every function, also in a stripped file. */
static void every_entry_is_moved_faithfully(void **name)
{
    enum {
        COUNT_WORD = 2,
        FIRST_WORD
    };
    struct link_map *library = dlopen(*name, RTLD_LAZY);
    struct dl_find_object object;
    int32_t moved = 0;

    if (library == NULL) {
        fprintf(stderr, "skipped: there is no %s\n", (const char *)*name);
        return;
    }
    assert_int_equal(_dl_find_object(library->l_ld, &object), 0);

    const int32_t *table = object.dlfo_eh_frame;

    for (int32_t i = 0; i < table[COUNT_WORD]; i++) {
        const uint8_t *entry = (const uint8_t *)table + table[FIRST_WORD + 2 * i];

        moved += check_entry(entry, CALLTAP_PRIVATE_LONG_JUMP);
        check_entry(entry, CALLTAP_PRIVATE_SHORT_JUMP);
    }
    assert_true(moved > 1000 && moved > 0.95 * table[COUNT_WORD]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        {"entries_of_libc", every_entry_is_moved_faithfully, .initial_state = "libc.so.6"},
        {"entries_of_libsqlite3", every_entry_is_moved_faithfully,
         .initial_state = "libsqlite3.so.0"},
        {"entries_of_libstdcxx", every_entry_is_moved_faithfully,
         .initial_state = "libstdc++.so.6"},
        {"entries_of_libcrypto", every_entry_is_moved_faithfully,
         .initial_state = "libcrypto.so.3"},
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
