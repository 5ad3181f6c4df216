/* Where things are in Open MPI's structures. */
#ifndef MPIQ_READERS_OPENMPI_LAYOUT_H
#define MPIQ_READERS_OPENMPI_LAYOUT_H

#include "readers/layout.h"

enum { OPENMPI_NAME_WIDTH = 64 }; /* MPI_MAX_OBJECT_NAME */

struct openmpi_layout {
    /* clang-format off */
#define PART(part) struct {
#define SIZE(part, type) int size;
#define FIELD(part, member, type, field) int member;
#define OPTIONAL FIELD
#define END(part) } part; /* NOLINT(bugprone-macro-parentheses): a declarator */
#include "readers/openmpi/needs.def"
#undef PART
#undef SIZE
#undef FIELD
#undef OPTIONAL
#undef END

    /* Private structures, which no package describes: see private_layout.c. */
    struct { int size, posted_count, wild_receives, peers, peer_count; } ob1_comm;
    struct { int size, expected, sent, out_of_order, receives, unexpected; } ob1_peer;
    struct { int size, header, run, stored_bytes; } ob1_fragment;
    struct { int type, source, tag, sequence, eager_size, message_bytes; } ob1_header;
    struct { int size, remote_receive, delivered; } ob1_send;
    struct { int size, received; } ob1_receive;
    struct { int size, query, free, cancel, state; } generalized;
    struct { int size, used, value; } hash_element;
    struct { int size, key, value, origin; } attribute, old_attribute;
    struct { int size, file, comm; } ompio_file;
    struct { int requests; } nbc_component;
    struct { int size, context; } comm_request;
    struct { int size, comm; } idup_context;
    struct { int size, link; } file_request;
    struct { int size, internal; } rdma_request, pt2pt_request;
    struct { int size, combiner, integer_count, address_count, part_count, integers, addresses,
             parts; } type_arguments;
    struct { int size, name, flags, fortran, function; } op;
    struct { int size, key, value; } info_entry;
    struct { int size, text; } string;
    struct { int size, fortran, errhandler; } session;
    struct { int size, fortran, comm, request, peer, bytes; } message;
    struct ompio_view_layout { int size, offset, displacement, representation, atomic, bytes_in_tile, tile_extent,
             tile_bytes, etype, filetype, etype_bytes; } ompio_view, old_ompio_view;
    struct { int size, flavor, bases, start_group, post_group, locks, own_state, states; } sm_module;
    struct { int size, tickets, released, admitted; } sm_state;
    struct { int size, module, type, target, lock; } rdma_epoch;
    struct { int size, post_group, passive_epochs, lock_table, locks; } rdma_after_epoch;
    /* clang-format on */
};

static inline bool is_openmpi_5(const struct openmpi_layout *layout)
{
    return layout->comm.index != LAYOUT_ABSENT;
}

struct openmpi_table {
    const struct layout_row *rows;
    size_t count;
};

/* From layout_tables_*.c. Each ends with an empty table. A host does not tell the processor, but
 * the size of a mutex differs, and so do those of the classes that a table is checked against. */
extern const struct openmpi_table openmpi_x86_64_tables[], openmpi_aarch64_tables[];

/* Fills in the private structures from the rest of the layout. */
void describe_private_structures(struct openmpi_layout *layout, int pointer_size);

#endif
