/* A variable or a part of one: what its type is, and where its bytes are. No function here fails.
 * What cannot be had is a datum of the kind DATUM_MISSING, which says why. */
#ifndef MPIQ_DEBUGGER_SHIM_VARIABLES_DATUM_H
#define MPIQ_DEBUGGER_SHIM_VARIABLES_DATUM_H

#include "debugger_shim/variables/vantage.h"

enum datum_kind {
    DATUM_MISSING,
    DATUM_NONE, /* in Fortran: not allocated, not associated or not present */
    DATUM_INTEGER,
    DATUM_BOOLEAN,
    DATUM_CHARACTER,
    DATUM_ENUMERATION,
    DATUM_REAL,
    DATUM_COMPLEX,
    DATUM_POINTER,
    DATUM_STRING, /* of `size` bytes, as in Fortran and C++. C's are arrays and pointers. */
    DATUM_ARRAY,
    DATUM_STRUCTURE,
    DATUM_UNTYPED, /* a symbol without debug information */
};

struct dimension {
    int64_t first; /* the lowest index */
    uint64_t count;
    uint64_t stride; /* in bytes; it may stand for a negative number */
    bool has_count;
    bool is_count_optimized_out;
};

struct datum {
    enum datum_kind kind;
    const struct vantage *vantage;
    struct storage storage;
    uint64_t size;                 /* in bytes; 0 if it is not known */
    unsigned bit_offset, bit_size; /* of a bit-field */
    bool is_signed;

    struct die_position declared_type; /* none for a part of an array */
    struct die_position type;          /* behind typedefs and qualifiers; an array's element's */
    const char *mpi_type;              /* such as "MPI_Comm", in any case; or NULL */

    const struct dimension *dimensions; /* of an array, in the order of its subscripts */
    unsigned dimension_count;

    const char *problem; /* why it is missing, or none */
    bool is_optimized_out;
};

struct datum datum_missing(const struct vantage *vantage, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
/* `storage` is what could not be read. */
struct datum datum_lacking(const struct vantage *vantage, enum lack lack, struct storage storage);

/* For an array that cannot be shown or indexed, because a dimension has no count. */
struct datum datum_without_shape(const struct vantage *vantage, bool is_optimized_out,
                                 const char *problem);

/* A reference stands for what it refers to. */
struct datum datum_at(const struct vantage *vantage, struct die_position type,
                      struct storage storage);

/* `common_block` is the one that holds the variable, if any. */
struct datum datum_of_variable(struct vantage vantage, struct die variable,
                               struct die common_block);

/* Consecutive elements, the first of which is `element`. */
struct datum datum_repeated(const struct datum *element, uint64_t count);

/* What a pointer points to. */
struct datum datum_target(const struct datum *pointer);

/* For a pointer, or a kind that is an integer of at most 8 bytes. */
enum lack datum_read_number(const struct datum *datum, uint64_t *number);

#endif
