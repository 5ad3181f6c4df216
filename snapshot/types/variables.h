/* The part of a rank record that has the values of the program's variables. */
#ifndef MPIQ_SNAPSHOT_TYPES_VARIABLES_H
#define MPIQ_SNAPSHOT_TYPES_VARIABLES_H

#include "snapshot/types/handles.h"

enum value_kind {
    KIND_INTEGER = FIRST_WORD,
    KIND_BOOLEAN,
    KIND_CHARACTER,
    KIND_ENUMERATION,
    KIND_REAL,
    KIND_COMPLEX,
    KIND_POINTER,
    KIND_STRING,
    KIND_ARRAY,
    KIND_STRUCTURE,
    KIND_HANDLE,
    KIND_NONE, /* such as an array that is not allocated */
    KIND_UNTYPED,
};

/* What a variable of one of MPI's types holds, and the plugin's answer for it. */
struct handle_record {
    OBJECT_HEADER;
    enum object_type type;
    struct address value; /* for a status, its address */
    bool fortran;
    struct any_object object;
    const char *not_found;
};

/* One that could not be had has no `kind`, an unknown `text` and a `problem`. */
struct value_record {
    OBJECT_HEADER;
    const char *name; /* of a member */
    enum value_kind kind;
    const char *text; /* absent for an array or a structure */
    struct number integer;
    struct address address; /* that a pointer holds */
    const char *problem;
    bool optimized_out, truncated;
    struct number first, length; /* an array's lowest index, and the number of all its elements */
    LIST_OF(struct value_record) items;
    struct handle_record *handle;
};

enum binding_kind { BINDING_LOCAL = FIRST_WORD, BINDING_GLOBAL, BINDING_SYMBOL };

struct variable_record {
    OBJECT_HEADER;
    const char *expression, *type;
    enum binding_kind binding; /* of the name with which it begins; absent if none was found */
    const char *scope;         /* of a global */
    const char *function, *location;
    struct number thread;
    bool fortran;
    struct address address;
    struct value_record value;
};

#endif
