/* The MPI message-queue dumping interface (MPI Forum, version 1.0), compatibility level 2.
 *
 * A debugger (the host) loads a plugin that knows one MPI's internals. The plugin reaches the MPI
 * process (the target) only through the three callback tables below, which the host keeps alive
 * for as long as the plugin is loaded. Names, values and layouts are fixed by the specification. */
#ifndef MQS_INTERFACE_H
#define MQS_INTERFACE_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { MQS_INTERFACE_COMPATIBILITY = 2 };

/* An address and a signed word of the target, held in the host's byte order. */
typedef unsigned long mqs_taddr_t;
typedef long mqs_tword_t;

/* Defined by the host: an executable with its libraries, one run of it, and a type in it. */
typedef struct mqs_image_ mqs_image;
typedef struct mqs_process_ mqs_process;
typedef struct mqs_type_ mqs_type;

/* Defined by the plugin; the host stores one pointer for each image and each process. */
/* NOLINTBEGIN(bugprone-reserved-identifier): the tags are part of C++ hosts' symbol names. */
typedef struct _mqs_image_info mqs_image_info;
typedef struct _mqs_process_info mqs_process_info;
/* NOLINTEND(bugprone-reserved-identifier) */

/* Open MPI's header appends two members. A plugin should pass room for seven ints, and a host
 * should write only these five. */
typedef struct {
    int short_size;
    int int_size;
    int long_size;
    int long_long_size;
    int pointer_size;
} mqs_target_type_sizes;

/* Results. Codes from mqs_first_user_code up belong to whichever side returned them. */
enum { mqs_ok = 0, mqs_no_information, mqs_end_of_list, mqs_first_user_code = 100 };

enum { MQS_INVALID_PROCESS = -1 };

typedef enum {
    mqs_lang_c = 'c',
    mqs_lang_cplus = 'C',
    mqs_lang_f77 = 'f',
    mqs_lang_f90 = 'F'
} mqs_lang_code;

typedef enum { mqs_pending_sends, mqs_pending_receives, mqs_unexpected_messages } mqs_op_class;

enum mqs_status { mqs_st_pending, mqs_st_matched, mqs_st_complete };

typedef struct {
    mqs_taddr_t unique_id; /* equal on all members */
    mqs_tword_t local_rank;
    mqs_tword_t size;
    char name[64];
} mqs_communicator;

typedef struct {
    int status;                      /* enum mqs_status */
    mqs_tword_t desired_local_rank;  /* -1 for any source */
    mqs_tword_t desired_global_rank; /* the same peer in MPI_COMM_WORLD */
    int tag_wild;
    mqs_tword_t desired_tag;    /* meaningless when tag_wild is set */
    mqs_tword_t desired_length; /* bytes */
    int system_buffer;          /* the buffer belongs to the MPI, not to the program */
    mqs_taddr_t buffer;

    /* Valid for a send, and for anything else once it has matched. */
    mqs_tword_t actual_local_rank;
    mqs_tword_t actual_global_rank;
    mqs_tword_t actual_tag;
    mqs_tword_t actual_length;

    char extra_text[5][64]; /* lines to show the user; the first empty one ends them */
} mqs_pending_operation;

/* ---- What the host provides ---- */

typedef void *(*mqs_malloc_ft)(size_t);
typedef void (*mqs_free_ft)(void *);
typedef void (*mqs_dprints_ft)(const char *);
typedef char *(*mqs_errorstring_ft)(int);
typedef void (*mqs_put_image_info_ft)(mqs_image *, mqs_image_info *);
typedef mqs_image_info *(*mqs_get_image_info_ft)(mqs_image *);
typedef void (*mqs_put_process_info_ft)(mqs_process *, mqs_process_info *);
typedef mqs_process_info *(*mqs_get_process_info_ft)(mqs_process *);

typedef struct mqs_basic_callbacks {
    mqs_malloc_ft mqs_malloc_fp;
    mqs_free_ft mqs_free_fp;
    mqs_dprints_ft mqs_dprints_fp;
    mqs_errorstring_ft mqs_errorstring_fp;
    mqs_put_image_info_ft mqs_put_image_info_fp;
    mqs_get_image_info_ft mqs_get_image_info_fp;
    mqs_put_process_info_ft mqs_put_process_info_fp;
    mqs_get_process_info_ft mqs_get_process_info_fp;
} mqs_basic_callbacks;

typedef void (*mqs_get_type_sizes_ft)(mqs_process *, mqs_target_type_sizes *);
/* Both look-ups return mqs_ok or mqs_no_information. Some plugins pass a NULL address. */
typedef int (*mqs_find_function_ft)(mqs_image *, char *, mqs_lang_code, mqs_taddr_t *);
typedef int (*mqs_find_symbol_ft)(mqs_image *, char *, mqs_taddr_t *);
/* NULL for an unknown type. */
typedef mqs_type *(*mqs_find_type_ft)(mqs_image *, char *, mqs_lang_code);
/* -1 for an unknown member. */
typedef int (*mqs_field_offset_ft)(mqs_type *, char *);
typedef int (*mqs_sizeof_ft)(mqs_type *);

typedef struct mqs_image_callbacks {
    mqs_get_type_sizes_ft mqs_get_type_sizes_fp;
    mqs_find_function_ft mqs_find_function_fp;
    mqs_find_symbol_ft mqs_find_symbol_fp;
    mqs_find_type_ft mqs_find_type_fp;
    mqs_field_offset_ft mqs_field_offset_fp;
    mqs_sizeof_ft mqs_sizeof_fp;
} mqs_image_callbacks;

/* May answer MQS_INVALID_PROCESS. */
typedef int (*mqs_get_global_rank_ft)(mqs_process *);
typedef mqs_image *(*mqs_get_image_ft)(mqs_process *);
/* Copies bytes as they are in the target: all of them (mqs_ok) or none that can be trusted. */
typedef int (*mqs_fetch_data_ft)(mqs_process *, mqs_taddr_t, int, void *);
/* Copies one integer of the given size from the target's byte order to the host's. */
typedef void (*mqs_target_to_host_ft)(mqs_process *, const void *, void *, int);

typedef struct mqs_process_callbacks {
    mqs_get_global_rank_ft mqs_get_global_rank_fp;
    mqs_get_image_ft mqs_get_image_fp;
    mqs_fetch_data_ft mqs_fetch_data_fp;
    mqs_target_to_host_ft mqs_target_to_host_fp;
} mqs_process_callbacks;

/* ---- What the plugin provides ---- */

void mqs_setup_basic_callbacks(const mqs_basic_callbacks *callbacks);
char *mqs_version_string(void);
int mqs_version_compatibility(void);
int mqs_dll_taddr_width(void);
char *mqs_dll_error_string(int code);

/* A `message` is a printf format in which one %s may stand for the image's name. It is the
 * plugin's own static text, or NULL. Open MPI's and MPICH's destroy functions return nothing, so a
 * host should ignore the result. */
int mqs_setup_image(mqs_image *image, const mqs_image_callbacks *callbacks);
int mqs_image_has_queues(mqs_image *image, char **message);
int mqs_destroy_image_info(mqs_image_info *info);

int mqs_setup_process(mqs_process *process, const mqs_process_callbacks *callbacks);
int mqs_process_has_queues(mqs_process *process, char **message);
int mqs_destroy_process_info(mqs_process_info *info);

/* Call after every stop of the target, before iterating. */
int mqs_update_communicator_list(mqs_process *process);

/* `setup` moves to the first communicator and `next` to the following one; both give
 * mqs_end_of_list when there is none. */
int mqs_setup_communicator_iterator(mqs_process *process);
int mqs_get_communicator(mqs_process *process, mqs_communicator *communicator);
/* Writes the world rank of each of the communicator's `size` members. */
int mqs_get_comm_group(mqs_process *process, int *world_ranks);
int mqs_next_communicator(mqs_process *process);

/* Iterates over one queue (an mqs_op_class) of the current communicator, in matching order.
 * `setup` gives mqs_no_information for a queue that cannot be seen. */
int mqs_setup_operation_iterator(mqs_process *process, int queue);
int mqs_next_operation(mqs_process *process, mqs_pending_operation *operation);

/* ---- Optional functions that padb looks for ---- */

/* The process's rank in MPI_COMM_WORLD, or MQS_INVALID_PROCESS. */
int mqs_get_global_rank(mqs_process *process);

/* How many collectives of one kind this process has started on the current communicator, and
 * whether it is in one. Kinds 0 to 13 are barrier, bcast, allgather, allgatherv, allreduce,
 * alltoall, alltoallv, reduce_scatter, reduce, gather, gatherv, scan, scatter and scatterv. */
int mqs_get_comm_coll_state(mqs_process *process, int kind, int *calls, int *active);

#ifdef __cplusplus
}
#endif

#endif
