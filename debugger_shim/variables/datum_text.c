#include "debugger_shim/variables/datum_text.h"

#include "debugger_shim/arguments/terms.h"
#include "debugger_shim/process/process_private.h"
#include "debugger_shim/variables/parts.h"
#include "support/text.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { STRING_LIMIT = 256, LARGEST_SCALAR = 16, TYPE_DEPTH_LIMIT = 8 };

/* Takes over a text from xasprintf. */
static const char *kept(const struct datum *datum, char *text)
{
    const char *copy = arena_copy(datum->vantage->arena, text, strlen(text));
    free(text);
    return copy;
}

/* ---- Real numbers ---- */

struct real_text {
    char text[64];
};

static long double read_back(const char *text, size_t size)
{
    return size == sizeof(float)    ? strtof(text, NULL)
           : size == sizeof(double) ? strtod(text, NULL)
                                    : strtold(text, NULL);
}

/* As few digits as tell it from its neighbours, so that equal texts mean equal values. */
static struct real_text real_text(long double value, size_t size, bool is_exact)
{
    struct real_text real;
    int digits = size == sizeof(float) ? FLT_DIG : DBL_DIG;
    do
        snprintf(real.text, sizeof real.text, "%s%.*Lg", is_exact ? "" : "~", digits, value);
    while (digits++ < LDBL_DECIMAL_DIG && read_back(real.text + !is_exact, size) != value);
    return real;
}

/* Both formats of 16 bytes have a sign and 15 bits of exponent. The x87's has 64 bits of
 * significand below them. IEEE's has 112 and a hidden one, of which the host may not keep all. */
static struct real_text wide_real_text(const unsigned char *bytes, bool is_x87)
{
    enum { BIAS = 16383, EXPONENT_BITS = 0x7fff, LOW_BITS = 49 };
    unsigned top = decode_unsigned(bytes + (is_x87 ? 8 : 14), 2, false);
    int exponent = (int)(top & EXPONENT_BITS);
    uint64_t high = decode_unsigned(bytes + (is_x87 ? 0 : 6), 8, false), low = 0;
    if (!is_x87) {
        low = decode_unsigned(bytes, 6, false) | (high & 1) << (LOW_BITS - 1);
        high = high >> 1 | (uint64_t)(exponent != 0) << 63;
    }
    long double significand = (long double)high + ldexpl((long double)low, -LOW_BITS);
    long double value = ldexpl(significand, (exponent ? exponent : 1) - BIAS - 63);
    if (exponent == EXPONENT_BITS)
        value = high << 1 || low ? NAN : INFINITY;
    return real_text(top > EXPONENT_BITS ? -value : value, LARGEST_SCALAR,
                     LDBL_MANT_DIG > 64 || !low);
}

static bool is_x87_type(const struct datum *datum)
{
    struct die type = die_open(datum->type);
    const char *name = die_string(type, DW_AT_name);
    die_close(type);
    return datum->vantage->process->machine == EM_X86_64 &&
           !(name && (strstr(name, "128") || strstr(name, "16")));
}

static enum lack read_real(const struct datum *datum, uint64_t offset, uint64_t size,
                           struct real_text *real)
{
    union {
        unsigned char bytes[LARGEST_SCALAR];
        float narrow;
        double usual;
    } number;
    if (size != sizeof(float) && size != sizeof(double) && size != LARGEST_SCALAR)
        return LACK_NOT_UNDERSTOOD;
    enum lack lack =
        storage_read(datum->vantage->process, storage_at(datum->storage, offset), &number, size);
    if (!lack)
        *real = size == LARGEST_SCALAR
                    ? wide_real_text(number.bytes, is_x87_type(datum))
                    : real_text(size == sizeof(float) ? number.narrow : number.usual, size, true);
    return lack;
}

static enum lack real_or_complex_text(const struct datum *datum, const char **text)
{
    struct real_text real, imaginary;
    bool is_complex = datum->kind == DATUM_COMPLEX;
    uint64_t size = is_complex ? datum->size / 2 : datum->size;
    enum lack lack = read_real(datum, 0, size, &real);
    if (!lack && is_complex)
        lack = read_real(datum, size, size, &imaginary);
    if (!lack)
        *text = kept(datum, is_complex ? xasprintf("(%s, %s)", real.text, imaginary.text)
                                       : xstrdup(real.text));
    return lack;
}

/* ---- Integers and their like ---- */

static enum lack wide_integer_text(const struct datum *datum, const char **text)
{
    unsigned char bytes[LARGEST_SCALAR];
    enum lack lack = storage_read(datum->vantage->process, datum->storage, bytes, sizeof bytes);
    if (lack)
        return lack;
    uint64_t low = decode_unsigned(bytes, 8, false), high = decode_unsigned(bytes + 8, 8, false);
    if (datum->is_signed && high == UINT64_MAX && low >> 63)
        *text = kept(datum, xasprintf("%" PRId64, (int64_t)low));
    else
        *text = kept(datum, high ? xasprintf("0x%" PRIx64 "%016" PRIx64, high, low)
                                 : xasprintf("%" PRIu64, low));
    return LACK_NONE;
}

static const char *enumerator_of(const struct datum *datum, uint64_t number)
{
    const char *name = NULL;
    struct die type = die_open(datum->type), die = die_child(type);
    for (uint64_t value; die.entry && !name; die = die_next(die))
        if (die_number(die, DW_AT_const_value, &value) &&
            zero_extended(value ^ number, datum->size) == 0)
            name = die_string(die, DW_AT_name);
    die_close(die);
    die_close(type);
    return name;
}

static char *pointer_text(const struct datum *datum, uint64_t address)
{
    const struct module *module = module_at(datum->vantage->process, address);
    const struct symbol *function =
        module && module->file ? symbol_at(module->file, address - module->bias) : NULL;
    if (function && function->address == address - module->bias)
        return readable_name(function->name);
    return address ? xasprintf("0x%" PRIx64, address) : xstrdup("null");
}

static char *number_text(const struct datum *datum, uint64_t number)
{
    bool is_fortran = datum->vantage->is_fortran;
    const char *name = datum->kind == DATUM_ENUMERATION ? enumerator_of(datum, number) : NULL;
    if (name)
        return xstrdup(name);
    if (datum->kind == DATUM_POINTER)
        return pointer_text(datum, number);
    if (datum->kind == DATUM_UNTYPED)
        return xasprintf("0x%0*" PRIx64, 2 * (int)datum->size, number);
    if (datum->kind == DATUM_BOOLEAN && number <= 1)
        return xstrdup(is_fortran ? (number ? ".true." : ".false.") : (number ? "true" : "false"));
    if (datum->kind == DATUM_CHARACTER && number >= ' ' && number <= '~')
        return xasprintf("'%c'", (int)number);
    return datum->is_signed ? xasprintf("%" PRId64, (int64_t)number)
                            : xasprintf("%" PRIu64, number);
}

enum lack datum_scalar_text(const struct datum *datum, const char **text)
{
    if (datum->kind == DATUM_REAL || datum->kind == DATUM_COMPLEX)
        return real_or_complex_text(datum, text);
    if (datum->size == LARGEST_SCALAR && !datum->bit_size)
        return wide_integer_text(datum, text);
    uint64_t number;
    enum lack lack = datum_read_number(datum, &number);
    if (!lack)
        *text = kept(datum, number_text(datum, number));
    return lack;
}

/* ---- Strings ---- */

bool datum_is_string(const struct datum *datum)
{
    if (datum->kind == DATUM_POINTER)
        return datum_target(datum).kind == DATUM_CHARACTER;
    if (datum->kind != DATUM_ARRAY)
        return datum->kind == DATUM_STRING;
    return datum->dimension_count == 1 && datum->dimensions->stride == 1 &&
           datum_element(datum, 0, datum->dimensions->first).kind == DATUM_CHARACTER;
}

static const char *escaped(const struct datum *datum, const char *bytes, size_t size)
{
    char *text = arena_allocate(datum->vantage->arena, 4 * size + 1), *end = text;
    for (size_t at = 0, length; at < size; at += length ? length : 1) {
        length = bytes[at] ? utf8_decode(bytes + at, size - at, &(uint32_t){0}) : 0;
        if (length)
            end = mempcpy(end, bytes + at, length);
        else
            end += snprintf(end, 5, "\\x%02x", (unsigned char)bytes[at]);
    }
    return text;
}

/* The memory may end with the string, so only what is needed is read. */
static enum lack read_until_nul(struct process *process, struct storage storage, char *bytes,
                                size_t *size)
{
    enum { BLOCK = 64 }; /* divides a page */
    for (size_t done = 0, part; done < *size; done += part) {
        part = storage.piece_count ? 1 : BLOCK - (storage.offset + done) % BLOCK;
        part = part < *size - done ? part : *size - done;
        enum lack lack = storage_read(process, storage_at(storage, done), bytes + done, part);
        if (lack)
            return lack;
        const char *end = memchr(bytes + done, 0, part);
        if (end)
            *size = end - bytes;
    }
    return LACK_NONE;
}

/* Fortran pads a string with blanks, which are no part of its value. */
static enum lack read_padded(struct process *process, struct storage storage, uint64_t length,
                             char *bytes, size_t *size)
{
    enum { PADDED_LIMIT = 4096 };
    char whole[PADDED_LIMIT];
    size_t used = length < sizeof whole ? length : sizeof whole;
    enum lack lack = storage_read(process, storage, whole, used);
    if (lack)
        return lack;
    while (length <= sizeof whole && used && whole[used - 1] == ' ')
        used--;
    *size = used < *size ? used : *size;
    memcpy(bytes, whole, *size);
    return LACK_NONE;
}

enum lack datum_string_text(const struct datum *datum, struct string_text *string)
{
    struct process *process = datum->vantage->process;
    char bytes[STRING_LIMIT + 1];
    uint64_t length = datum->kind == DATUM_STRING ? datum->size : UINT64_MAX;
    if (datum->kind == DATUM_ARRAY && datum->dimensions->has_count)
        length = datum->dimensions->count;
    size_t size = length < sizeof bytes ? length : sizeof bytes;
    struct storage storage =
        datum->kind == DATUM_POINTER ? datum_target(datum).storage : datum->storage;
    enum lack lack = datum->kind != DATUM_STRING ? read_until_nul(process, storage, bytes, &size)
                     : datum->vantage->is_fortran
                         ? read_padded(process, storage, length, bytes, &size)
                         : storage_read(process, storage, bytes, size);
    if (!lack)
        *string = (struct string_text){
            escaped(datum, bytes, size > STRING_LIMIT ? STRING_LIMIT : size), size > STRING_LIMIT};
    return lack;
}

/* ---- Types ---- */

static char *type_text(struct die_position position, int depth)
{
    static const struct {
        int tag;
        const char *before, *after;
    } wrappers[] = {
        {DW_TAG_pointer_type, "", " *"},
        {DW_TAG_reference_type, "", " &"},
        {DW_TAG_rvalue_reference_type, "", " &&"},
        {DW_TAG_array_type, "array of ", ""},
    };
    struct die type = die_open(position);
    int tag = die_tag(type), alias = die_alias_attribute(type);
    const char *name = die_string(type, DW_AT_name), *before = "", *after = "";
    struct die_position inner = die_referent(type, alias ? alias : DW_AT_type);
    die_close(type);
    if (name || !tag || depth == TYPE_DEPTH_LIMIT)
        return xstrdup(name ? name : tag ? "..." : "void");
    for (size_t i = 0; i < COUNT_OF(wrappers); i++) {
        if (wrappers[i].tag == tag) {
            before = wrappers[i].before;
            after = wrappers[i].after;
        }
    }
    if (!alias && !*before && !*after)
        return xstrdup(tag == DW_TAG_string_type       ? "character"
                       : tag == DW_TAG_subroutine_type ? "function"
                                                       : "unnamed type");
    char *rest = type_text(inner, depth + 1), *text = xasprintf("%s%s%s", before, rest, after);
    free(rest);
    return text;
}

const char *datum_type_text(const struct datum *datum)
{
    return datum->declared_type.dwarf ? kept(datum, type_text(datum->declared_type, 0)) : NULL;
}
