/* The part of a rank record that describes every kind of handle other than a communicator. */
#ifndef MPIQ_SNAPSHOT_TYPES_HANDLES_H
#define MPIQ_SNAPSHOT_TYPES_HANDLES_H

#include "snapshot/types/communicators.h"

/* ---- Requests, statuses and error handlers ---- */

struct function_record {
    OBJECT_HEADER;
    struct address address;
    const char *name, *location;
};

struct status_record {
    OBJECT_HEADER;
    enum object_type type;
    struct address address;
    const char *name;
    bool predefined;
    struct number source, tag, error, bytes;
    enum truth cancelled;
};

struct generalized_record {
    OBJECT_HEADER;
    struct function_record query, free, cancel;
    struct address extra_state;
};

enum request_kind {
    REQUEST_NONE = FIRST_WORD,
    REQUEST_SEND,
    REQUEST_RECEIVE,
    REQUEST_PROBE,
    REQUEST_COLLECTIVE,
    REQUEST_GENERALIZED,
    REQUEST_WINDOW,
    REQUEST_FILE,
    REQUEST_PARTITIONED,
    REQUEST_OTHER,
};

struct request_record {
    OBJECT_HEADER;
    enum object_type type;
    enum request_kind kind;
    struct address handle;
    struct number fortran_handle;
    struct address address;   /* of the MPI's own object, if that is not the handle */
    const char *communicator; /* an id */
    bool persistent, cancelled, freed, internal, predefined, null;
    /* Its members stand in the request itself in JSON. Every request has the `state`; only sends,
     * receives and probes have the rest. */
    struct operation_record operation;
    struct call_record *origin;
    struct status_record *status;
    struct generalized_record *generalized;
    vendor_list vendor;
    const char *name; /* of a predefined request that was looked up by it */
    /* Only in `freed_requests`: where MPI_Request_free was called, and whether a wait or a test in
     * progress was given the stale handle. */
    const char *freed_location;
    bool awaited;
};

enum errhandler_kind {
    ERRHANDLER_FOR_COMM = FIRST_WORD,
    ERRHANDLER_FOR_WINDOW,
    ERRHANDLER_FOR_FILE,
    ERRHANDLER_FOR_ANY,
};

enum language { LANGUAGE_C = FIRST_WORD, LANGUAGE_CXX, LANGUAGE_FORTRAN };

struct errhandler_record {
    OBJECT_HEADER;
    enum object_type type;
    struct address handle;
    struct number fortran_handle;
    const char *name;
    enum errhandler_kind kind;
    bool predefined, freed;
    enum language language;
    struct function_record callback;
    address_list users;
    vendor_list vendor;
};

/* ---- The kinds that are read on demand ---- */

struct info_pair_record {
    OBJECT_HEADER;
    const char *key, *value;
};

/* A window, file, datatype, group, op, info, session or message. Each has only the members that
 * apply to it. A word is FIRST_WORD plus the plugin's constant, and a set has the plugin's bits. */
struct object_record {
    OBJECT_HEADER;
    enum object_type type; /* absent in a datatype inside another object */
    bool predefined, null, freed, internal;
    struct address handle;
    struct number fortran_handle;
    const char *name, *location;
    number_list members;                   /* world ranks */
    const char *communicator, *errhandler; /* an id; and as in a communicator */
    struct number bytes;                   /* of a window or a message */
    vendor_list vendor;

    /* A datatype. */
    struct number size, lower_bound, extent, true_lower_bound, true_extent;
    enum truth committed;
    unsigned combiner;
    number_list integers, addresses, large_counts;
    LIST_OF(struct object_record) datatypes;
    const char *error;
    bool cut_short; /* The tree is too large for its arguments to be kept. */

    /* An op, and an info. */
    enum truth commutes;
    enum language language;
    struct function_record function;
    LIST_OF(struct info_pair_record) pairs;

    /* A window. */
    unsigned flavor;
    struct address base;
    struct number displacement_unit;
    struct word_set epochs;
    LIST_OF(struct lock_record) locks;

    /* A file. */
    struct word_set mode;
    enum truth atomic;
    struct number displacement, position;
    struct object_record *etype, *filetype;
    const char *representation;

    /* A session, and a message. */
    unsigned thread_level;
    struct number source, world_source, tag;
};
typedef LIST_OF(struct object_record) object_list;

struct capabilities_record {
    OBJECT_HEADER;
    struct word_set of_kind[HANDLE_KIND_COUNT]; /* enum mpidbg_object_capabilities_t */
};

/* An object of any type. If it is known, exactly one pointer is set, and that object has `type`. */
struct any_object {
    enum presence presence;
    struct comm_record *comm;
    struct request_record *request;
    struct status_record *status;
    struct errhandler_record *errhandler;
    struct object_record *other;
};

struct named_object {
    const char *name;
    struct any_object object;
};

#endif
