#include "debugger_shim/variables/locations.h"

#include "debugger_shim/variables/location_lists.h"
#include "debugger_shim/variables/location_machine.h"

#include <string.h>

/* One attribute may lead to a variable or the frame's base, and those to others. */
enum { NESTED_EVALUATION_LIMIT = 32, WORD = 8 };

/* An array's descriptor that lies in pieces is said to be here, where no process has memory. */
static const uint64_t OBJECT_ADDRESS = UINT64_C(0xf000000000000000);

struct evaluation {
    const struct vantage *vantage;
    struct die die;               /* that has the attribute */
    const struct storage *object; /* or NULL */
    int *budget;                  /* of evaluations, shared with those that this one leads to */
};

static struct storage evaluate(struct evaluation evaluation, int attribute, uint64_t value_size);

bool is_signed_type(struct die type)
{
    uint64_t encoding = 0;
    die_number(type, DW_AT_encoding, &encoding);
    return encoding == DW_ATE_signed || encoding == DW_ATE_signed_char;
}

/* An expression that computes a number reads like one that gives an address. */
static enum lack as_number(const struct vantage *vantage, struct storage storage, uint64_t *value)
{
    if (storage.piece_count)
        return storage_read_number(vantage->process, storage, WORD, false, value);
    *value = storage.offset;
    return LACK_NONE;
}

static struct storage constant_of(struct arena *arena, struct die die)
{
    struct piece piece = {.kind = PIECE_BYTES};
    const char *text;
    if (die_block(die, DW_AT_const_value, &piece.bytes))
        return storage_of_piece(arena, piece);
    if (die_number(die, DW_AT_const_value, &piece.number))
        piece.kind = PIECE_NUMBER;
    else if ((text = die_string(die, DW_AT_const_value)))
        piece.bytes = (struct bytes){(const unsigned char *)text, strlen(text) + 1};
    else
        return storage_missing(arena, LACK_NOT_UNDERSTOOD);
    return storage_of_piece(arena, piece);
}

static struct storage locate(struct evaluation evaluation)
{
    struct die variable = evaluation.die;
    struct die type = die_strip_aliases(die_open(die_referent(variable, DW_AT_type)));
    struct die located = die_origin(variable, DW_AT_location);
    struct die constant = die_origin(variable, DW_AT_const_value);
    uint64_t size = 0;
    die_number(type, DW_AT_byte_size, &size);
    struct storage storage;
    evaluation.die = located;
    if (located.entry)
        storage = evaluate(evaluation, DW_AT_location, size);
    else if (constant.entry)
        storage = constant_of(evaluation.vantage->arena, constant);
    else
        storage = storage_missing(evaluation.vantage->arena, LACK_OPTIMIZED_OUT);
    die_close(constant);
    die_close(located);
    die_close(type);
    return storage;
}

/* The value of an integer variable. */
static enum lack read_variable(struct evaluation evaluation, struct die_position position,
                               uint64_t *value)
{
    evaluation.die = die_open(position);
    evaluation.object = NULL;
    struct die type = die_strip_aliases(die_open(die_referent(evaluation.die, DW_AT_type)));
    uint64_t size = 0;
    if (die_tag(type) == DW_TAG_base_type || die_tag(type) == DW_TAG_pointer_type)
        die_number(type, DW_AT_byte_size, &size);
    enum lack lack = storage_read_number(evaluation.vantage->process, locate(evaluation), size,
                                         is_signed_type(type), value);
    die_close(type);
    die_close(evaluation.die);
    return lack;
}

static enum lack read_frame_base(struct evaluation evaluation, uint64_t *base)
{
    if (!evaluation.vantage->frame)
        return LACK_OPTIMIZED_OUT;
    evaluation.die = die_open(evaluation.vantage->function);
    enum lack lack = as_number(evaluation.vantage, evaluate(evaluation, DW_AT_frame_base, 0), base);
    die_close(evaluation.die);
    return lack;
}

/* The entry at an offset into the unit of another. */
static struct die open_in_unit(struct die die, uint64_t offset)
{
    Dwarf_Off header, length;
    if (dwarf_die_CU_offset_range(die.entry, &header, &length, NULL) != DW_DLV_OK)
        return (struct die){0};
    return die_open((struct die_position){die.dwarf, header + offset, true});
}

static enum lack read_base_type(struct die die, uint64_t offset, uint64_t *description)
{
    struct die type = open_in_unit(die, offset);
    uint64_t size = 0, encoding = 0;
    die_number(type, DW_AT_byte_size, &size);
    die_number(type, DW_AT_encoding, &encoding);
    *description = size | (is_signed_type(type) ? TYPE_IS_SIGNED : 0) |
                   (encoding == DW_ATE_float ? TYPE_IS_REAL : 0);
    die_close(type);
    return size >= 1 && size <= WORD ? LACK_NONE : LACK_NOT_UNDERSTOOD;
}

/* The linker moves the variables that it discards to address 0. */
static enum lack relocate(const struct vantage *vantage, uint64_t address, uint64_t *value)
{
    *value = vantage->bias + address;
    return address ? LACK_NONE : LACK_OPTIMIZED_OUT;
}

static enum lack get_input(void *context, enum input input, uint64_t argument, uint64_t *value)
{
    const struct evaluation *evaluation = context;
    const struct vantage *vantage = evaluation->vantage;
    Dwarf_Addr address;
    switch (input) {
    case INPUT_REGISTER:
        return vantage_register(vantage, argument, value);
    case INPUT_ENTRY_REGISTER:
        return vantage_entry_register(vantage, argument, WORD, value);
    case INPUT_ENTRY_INT:
        return vantage_entry_register(vantage, argument, sizeof(int32_t), value);
    case INPUT_FRAME_BASE:
        return read_frame_base(*evaluation, value);
    case INPUT_FRAME_ADDRESS:
        return vantage_frame_address(vantage, value);
    case INPUT_OBJECT_ADDRESS:
        if (!evaluation->object)
            return LACK_NOT_UNDERSTOOD;
        *value = evaluation->object->piece_count ? OBJECT_ADDRESS : evaluation->object->offset;
        return LACK_NONE;
    case INPUT_FILE_ADDRESS:
        return relocate(vantage, argument, value);
    case INPUT_INDEXED_ADDRESS:
        if (dwarf_debug_addr_index_to_addr(evaluation->die.entry, argument, &address, NULL) !=
            DW_DLV_OK)
            return LACK_NOT_UNDERSTOOD;
        return relocate(vantage, address, value);
    case INPUT_THREAD_LOCAL:
        return vantage_thread_local(vantage, argument, value);
    case INPUT_VARIABLE:
        return read_variable(*evaluation,
                             (struct die_position){evaluation->die.dwarf->whole, argument, true},
                             value);
    default:
        return read_base_type(evaluation->die, argument, value);
    }
}

static enum lack load(void *context, uint64_t address, size_t size, uint64_t *value)
{
    const struct evaluation *evaluation = context;
    const struct storage *object = evaluation->object;
    struct storage storage = object && object->piece_count && address >= OBJECT_ADDRESS
                                 ? storage_at(*object, address - OBJECT_ADDRESS)
                                 : storage_in_memory(address);
    return storage_read_number(evaluation->vantage->process, storage, size, false, value);
}

static struct storage evaluate(struct evaluation evaluation, int attribute, uint64_t value_size)
{
    const struct vantage *vantage = evaluation.vantage;
    uint64_t address = vantage->frame ? frame_address(vantage->frame) - vantage->module->bias : 0;
    struct bytes code;
    enum lack lack = --*evaluation.budget < 0
                         ? LACK_NOT_UNDERSTOOD
                         : location_code_at(evaluation.die, attribute, address, &code);
    if (lack)
        return storage_missing(vantage->arena, lack);
    /* Before DWARF 5, gfortran says so that a string's length is where another variable is. */
    if (code.size == 5 && code.data[0] == DW_OP_call4) {
        evaluation.die = open_in_unit(evaluation.die, decode_unsigned(code.data + 1, 4, false));
        struct storage storage = locate(evaluation);
        die_close(evaluation.die);
        return storage;
    }
    struct location_inputs inputs = {get_input, load, &evaluation, value_size,
                                     attribute == DW_AT_data_member_location};
    return location_evaluate(vantage->arena, code, &inputs);
}

struct storage locate_variable(const struct vantage *vantage, struct die variable)
{
    return locate((struct evaluation){vantage, variable, NULL, &(int){NESTED_EVALUATION_LIMIT}});
}

struct storage locate_in_object(const struct vantage *vantage, struct die die, int attribute,
                                struct storage object)
{
    struct storage storage = evaluate(
        (struct evaluation){vantage, die, &object, &(int){NESTED_EVALUATION_LIMIT}}, attribute, 0);
    bool is_in_pieces =
        object.piece_count && !storage.piece_count && storage.offset >= OBJECT_ADDRESS;
    return is_in_pieces ? storage_at(object, storage.offset - OBJECT_ADDRESS) : storage;
}

enum lack read_property(const struct vantage *vantage, struct die die, int attribute,
                        struct storage object, uint64_t *value)
{
    struct evaluation evaluation = {vantage, die, &object, &(int){NESTED_EVALUATION_LIMIT}};
    int form = die_form(die, attribute);
    if (form >= DW_FORM_ref_addr && form <= DW_FORM_ref_udata)
        return read_variable(evaluation, die_referent(die, attribute), value);
    if (die_block(die, attribute, &(struct bytes){0}))
        return as_number(vantage, evaluate(evaluation, attribute, 0), value);
    return form != DW_FORM_sec_offset && die_number(die, attribute, value) ? LACK_NONE
                                                                           : LACK_NOT_UNDERSTOOD;
}
