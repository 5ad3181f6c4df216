#include "debugger_shim/variables/storage.h"

#include "debugger_shim/arguments/terms.h"
#include "debugger_shim/process/process.h"

#include <string.h>

struct storage storage_in_memory(uint64_t address)
{
    return (struct storage){.offset = address};
}

struct storage storage_of_piece(struct arena *arena, struct piece piece)
{
    piece.size = WHOLE_PIECE;
    if (piece.kind == PIECE_MEMORY)
        return storage_in_memory(piece.number);
    return (struct storage){arena_copy(arena, &piece, sizeof piece), 1, 0};
}

struct storage storage_missing(struct arena *arena, enum lack lack)
{
    return storage_of_piece(arena, (struct piece){PIECE_MISSING, .lack = lack});
}

struct storage storage_at(struct storage storage, uint64_t offset)
{
    storage.offset += offset;
    return storage;
}

/* Leaves in *offset what remains of it within the piece. */
static const struct piece *piece_at(struct storage storage, uint64_t *offset)
{
    for (size_t i = 0; i < storage.piece_count; i++) {
        if (*offset < storage.pieces[i].size)
            return &storage.pieces[i];
        *offset -= storage.pieces[i].size;
    }
    return NULL;
}

const struct piece *storage_first_piece(struct storage storage)
{
    return piece_at(storage, &storage.offset);
}

enum lack storage_lack(struct storage storage)
{
    for (size_t i = 0; i < storage.piece_count; i++)
        if (storage.pieces[i].kind != PIECE_MISSING)
            return LACK_NONE;
    return storage.piece_count ? storage.pieces[0].lack : LACK_NONE;
}

static enum lack read_piece(struct process *process, const struct piece *piece, uint64_t offset,
                            unsigned char *buffer, size_t size)
{
    unsigned char number[sizeof piece->number];
    for (size_t i = 0; i < sizeof number; i++)
        number[i] = piece->number >> 8 * i;
    struct bytes bytes =
        piece->kind == PIECE_NUMBER ? (struct bytes){number, sizeof number} : piece->bytes;
    switch (piece->kind) {
    case PIECE_MISSING:
        return piece->lack;
    case PIECE_POINTER:
        return LACK_OPTIMIZED_OUT;
    case PIECE_MEMORY:
        return process_read(process, piece->number + offset, buffer, size) ? LACK_NONE
                                                                           : LACK_MEMORY;
    default:
        if (offset >= bytes.size || size > bytes.size - offset)
            return LACK_NOT_UNDERSTOOD;
        memcpy(buffer, bytes.data + offset, size);
        return LACK_NONE;
    }
}

enum lack storage_read(struct process *process, struct storage storage, void *buffer, size_t size)
{
    if (!storage.piece_count)
        return process_read(process, storage.offset, buffer, size) ? LACK_NONE : LACK_MEMORY;
    for (size_t done = 0, part; done < size; done += part) {
        uint64_t offset = storage.offset + done;
        const struct piece *piece = piece_at(storage, &offset);
        if (!piece)
            return LACK_OPTIMIZED_OUT;
        part = piece->size - offset < size - done ? piece->size - offset : size - done;
        enum lack lack = read_piece(process, piece, offset, (unsigned char *)buffer + done, part);
        if (lack)
            return lack;
    }
    return LACK_NONE;
}

enum lack storage_read_number(struct process *process, struct storage storage, size_t size,
                              bool is_signed, uint64_t *number)
{
    unsigned char bytes[sizeof *number] = {0};
    *number = 0;
    if (size == 0 || size > sizeof bytes)
        return LACK_NOT_UNDERSTOOD;
    enum lack lack = storage_read(process, storage, bytes, size);
    if (lack)
        return lack;
    *number = decode_unsigned(bytes, size, false);
    if (is_signed)
        *number = sign_extended(*number, size);
    return LACK_NONE;
}
