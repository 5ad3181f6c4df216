/* Structures that are in neither Open MPI's installed headers nor its debug information. Each is
 * described member by member, as in the source of 4.1 and 5.0, and laid out by C's rules. Those
 * that are OPAL objects have their size checked against their class before any is read. */
#include "readers/openmpi/layout.h"

struct builder {
    int end;
    int word; /* the size of a pointer, and the alignment of anything larger */
};

static int round_up(int offset, int alignment)
{
    return (offset + alignment - 1) / alignment * alignment;
}

/* Places the next member and gives its offset. */
static int member(struct builder *builder, int size)
{
    int offset = round_up(builder->end, size < builder->word ? size : builder->word);
    builder->end = offset + size;
    return offset;
}

static int pointer(struct builder *builder)
{
    return member(builder, builder->word);
}

static int total(const struct builder *builder)
{
    return round_up(builder->end, builder->word);
}

/* mca_pml_ob1_comm_t */
static void describe_ob1_comm(struct openmpi_layout *layout, int word)
{
    struct builder next = {layout->object.size, word};
    layout->ob1_comm.posted_count = member(&next, 4); /* recv_sequence */
    member(&next, layout->mutex.size);                /* matching_lock */
    layout->ob1_comm.wild_receives = member(&next, layout->list.size);
    member(&next, layout->mutex.size);            /* proc_lock */
    layout->ob1_comm.peers = pointer(&next);      /* procs */
    layout->ob1_comm.peer_count = pointer(&next); /* num_procs */
    pointer(&next);                               /* last_probed */
    layout->ob1_comm.size = total(&next);
}

/* mca_pml_ob1_comm_proc_t */
static void describe_ob1_peer(struct openmpi_layout *layout, int word)
{
    struct builder next = {layout->object.size, word};
    pointer(&next);                                 /* ompi_proc */
    layout->ob1_peer.expected = member(&next, 2);   /* expected_sequence; 5.0 fills the gap after */
    layout->ob1_peer.sent = member(&next, 4);       /* send_sequence */
    layout->ob1_peer.out_of_order = pointer(&next); /* frags_cant_match */
    layout->ob1_peer.receives = member(&next, layout->list.size);   /* specific_receives */
    layout->ob1_peer.unexpected = member(&next, layout->list.size); /* unexpected_frags */
    layout->ob1_peer.size = total(&next);
}

/* mca_pml_ob1_match_hdr_t, and the rendezvous header that extends it */
static void describe_ob1_header(struct openmpi_layout *layout, int word)
{
    struct builder next = {0, word};
    layout->ob1_header.type = member(&next, 1);
    member(&next, 1); /* hdr_flags */
    member(&next, 2); /* hdr_ctx */
    layout->ob1_header.source = member(&next, 4);
    layout->ob1_header.tag = member(&next, 4);
    layout->ob1_header.sequence = member(&next, 2);
    bool is_debug_build = layout->object.class_ != 0; /* it puts a magic number first */
    if (is_openmpi_5(layout) && is_debug_build)
        member(&next, 2); /* hdr_padding */
    layout->ob1_header.eager_size = next.end;
    layout->ob1_header.message_bytes = member(&next, 8); /* hdr_msg_length */
}

/* mca_pml_ob1_recv_frag_t */
static void describe_ob1_fragment(struct openmpi_layout *layout, int word)
{
    enum { SEGMENTS = 16, SEGMENT_SIZE = 16, SEGMENT_LENGTH = 8 };
    /* The largest header: in 4.1, a type and six 64-bit members; in 5.0, a communicator's 128-bit
     * id with its sender, then a match header and four 64-bit members. */
    int header_size =
        is_openmpi_5(layout) ? round_up(2, word) + 16 + 8 + 16 + 4 * 8 : round_up(2, word) + 6 * 8;
    struct builder next = {layout->free_list_item.size, word};
    layout->ob1_fragment.header = member(&next, header_size);
    pointer(&next);                            /* num_segments */
    layout->ob1_fragment.run = pointer(&next); /* range */
    pointer(&next);                            /* btl */
    layout->ob1_fragment.stored_bytes = member(&next, SEGMENTS * SEGMENT_SIZE) + SEGMENT_LENGTH;
    member(&next, SEGMENTS * 2 * word); /* buffers */
    member(&next, 1);                   /* addr */
    layout->ob1_fragment.size = total(&next);
}

/* mca_pml_ob1_send_request_t */
static void describe_ob1_send(struct openmpi_layout *layout, int word)
{
    struct builder next = {layout->send.size, word};
    pointer(&next); /* req_endpoint */
    if (is_openmpi_5(layout))
        pointer(&next);                                 /* ob1_proc */
    layout->ob1_send.remote_receive = member(&next, 8); /* req_recv */
    member(&next, 4);                                   /* req_state */
    member(&next, 4);                                   /* req_lock */
    member(&next, 1);                                   /* req_throttle_sends */
    member(&next, 4);                                   /* req_pipeline_depth */
    layout->ob1_send.delivered = pointer(&next);        /* req_bytes_delivered */
    member(&next, 4);                                   /* req_rdma_cnt */
    member(&next, 4);                                   /* req_pending */
    member(&next, layout->mutex.size);                  /* req_send_range_lock */
    member(&next, layout->list.size);                   /* req_send_ranges */
    pointer(&next);                                     /* rdma_frag */
    layout->ob1_send.size = total(&next);
}

/* mca_pml_ob1_recv_request_t */
static void describe_ob1_receive(struct openmpi_layout *layout, int word)
{
    struct builder next = {layout->receive.size, word};
    member(&next, 8);                              /* remote_req_send */
    member(&next, 4);                              /* req_lock */
    member(&next, 4);                              /* req_pipeline_depth */
    layout->ob1_receive.received = pointer(&next); /* req_bytes_received */
    member(&next, 3 * word);           /* req_bytes_expected, req_rdma_offset, req_send_offset */
    member(&next, 4);                  /* req_rdma_cnt */
    member(&next, 4);                  /* req_rdma_idx */
    member(&next, 1);                  /* req_pending */
    member(&next, 1);                  /* req_ack_sent */
    member(&next, 1);                  /* req_match_received */
    member(&next, layout->mutex.size); /* lock */
    member(&next, 2 * word);           /* rdma_bml, local_handle */
    layout->ob1_receive.size = total(&next);
}

/* ompi_grequest_t, as configured by default: without --enable-grequest-extensions */
static void describe_generalized(struct openmpi_layout *layout, int word)
{
    struct builder next = {layout->request.size, word};
    layout->generalized.query = pointer(&next);
    layout->generalized.free = pointer(&next);
    layout->generalized.cancel = pointer(&next);
    layout->generalized.state = pointer(&next);
    member(&next, 1); /* greq_funcs_are_c */
    layout->generalized.size = total(&next);
}

/* opal_hash_element_t; attribute_key_value_t, and attribute_value_t as it was up to 4.1.2 */
static void describe_attributes(struct openmpi_layout *layout, int word)
{
    struct builder next = {0, word};
    layout->hash_element.used = member(&next, 4); /* valid */
    member(&next, 2 * word);                      /* key */
    layout->hash_element.value = pointer(&next);
    layout->hash_element.size = total(&next);

    next = (struct builder){layout->object.size, word};
    layout->attribute.key = layout->old_attribute.key = member(&next, 4);
    layout->attribute.value = layout->old_attribute.value = pointer(&next);
    struct builder old = next;
    layout->attribute.origin = member(&next, 4); /* av_set_from */
    member(&next, 4);                            /* av_sequence */
    layout->attribute.size = total(&next);

    member(&old, 3 * word); /* pointers into the value */
    layout->old_attribute.origin = member(&old, 4);
    member(&old, 4);
    layout->old_attribute.size = total(&old);
}

/* The beginnings of ompio_file_t and of ompi_coll_libnbc_component_t */
static void describe_components(struct openmpi_layout *layout, int word)
{
    struct builder next = {0, word};
    member(&next, 4);                         /* fd */
    layout->ompio_file.file = pointer(&next); /* f_fh */
    member(&next, 2 * 8);                     /* f_offset, f_disp */
    member(&next, 4 * 4);                     /* f_rank, f_size, f_amode, f_perm */
    layout->ompio_file.comm = pointer(&next);
    layout->ompio_file.size = total(&next);

    next = (struct builder){layout->component.size, word};
    member(&next, layout->component_data.size);
    member(&next, 2 * word); /* collm_init_query, collm_comm_query */
    /* A free list begins with a counted pointer. Where that is swapped as one double word, as on
     * x86-64 and not on aarch64, the list has that alignment, and its first part is padded to it.
     */
    bool is_aligned = layout->free_list.limit % (2 * word) == 0;
    layout->nbc_component.requests = round_up(next.end, is_aligned ? 2 * word : word);
}

void describe_private_structures(struct openmpi_layout *layout, int pointer_size)
{
    describe_ob1_comm(layout, pointer_size);
    describe_ob1_peer(layout, pointer_size);
    describe_ob1_header(layout, pointer_size);
    describe_ob1_fragment(layout, pointer_size);
    describe_ob1_send(layout, pointer_size);
    describe_ob1_receive(layout, pointer_size);
    describe_generalized(layout, pointer_size);
    describe_attributes(layout, pointer_size);
    describe_components(layout, pointer_size);
}
