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

/* ompi_comm_request_t and ompi_comm_idup_with_info_context_t; and the beginnings of
 * mca_ompio_request_t, ompi_osc_rdma_request_t and ompi_osc_pt2pt_request_t */
static void describe_other_requests(struct openmpi_layout *layout, int word)
{
    struct builder next = {layout->request.size, word};
    layout->comm_request.context = pointer(&next);
    member(&next, layout->list.size); /* schedule */
    layout->comm_request.size = total(&next);

    next = (struct builder){layout->object.size, word};
    layout->idup_context.comm = pointer(&next);
    pointer(&next); /* newcomp */
    layout->idup_context.size = total(&next);

    next = (struct builder){layout->request.size, word};
    member(&next, 4); /* req_type */
    pointer(&next);   /* req_data */
    layout->file_request.link = member(&next, layout->list_item.size);
    layout->file_request.size = total(&next);

    next = (struct builder){layout->request.size, word};
    member(&next, 2 * word); /* peer, cleanup */
    member(&next, 4);        /* type */
    member(&next, 3 * word); /* to_free, origin_addr, module */
    member(&next, 4);        /* outstanding_requests */
    layout->rdma_request.internal = member(&next, 1);
    layout->rdma_request.size = total(&next);

    next = (struct builder){layout->request.size, word};
    member(&next, 4);        /* type */
    pointer(&next);          /* origin_addr */
    member(&next, 4);        /* origin_count */
    member(&next, 2 * word); /* origin_dt, module */
    member(&next, 4);        /* outstanding_requests */
    layout->pt2pt_request.internal = member(&next, 1);
    layout->pt2pt_request.size = total(&next);
}

/* ompi_datatype_args_t */
static void describe_type_arguments(struct openmpi_layout *layout, int word)
{
    struct builder next = {0, word};
    member(&next, 4); /* ref_count */
    layout->type_arguments.combiner = member(&next, 4);
    pointer(&next); /* total_pack_size */
    layout->type_arguments.integer_count = member(&next, 4);
    layout->type_arguments.address_count = member(&next, 4);
    layout->type_arguments.part_count = member(&next, 4);
    layout->type_arguments.integers = pointer(&next);
    layout->type_arguments.addresses = pointer(&next);
    layout->type_arguments.parts = pointer(&next);
    layout->type_arguments.size = total(&next);
}

/* The beginning of ompi_op_t */
static void describe_op(struct openmpi_layout *layout, int word)
{
    struct builder next = {layout->object.size, word};
    layout->op.name = member(&next, OPENMPI_NAME_WIDTH);
    member(&next, 4); /* op_type */
    layout->op.flags = member(&next, 4);
    layout->op.fortran = member(&next, 4);
    layout->op.function = pointer(&next);
    layout->op.size = total(&next);
}

/* The beginnings of opal_info_entry_t and of 5.0's opal_cstring_t. In 4.1 the key is an array. */
static void describe_info_entry(struct openmpi_layout *layout, int word)
{
    struct builder next = {layout->list_item.size, word};
    layout->info_entry.value = pointer(&next);
    layout->info_entry.key = pointer(&next);
    layout->info_entry.size = total(&next);

    next = (struct builder){layout->object.size, word};
    pointer(&next);   /* length */
    member(&next, 1); /* _ignored */
    layout->string.text = member(&next, 1);
    layout->string.size = total(&next);
}

/* ompi_instance_t */
static void describe_session(struct openmpi_layout *layout, int word)
{
    struct builder next = {layout->info_subscriber.size, word};
    member(&next, layout->mutex.size); /* s_lock */
    member(&next, 4);                  /* i_thread_level, which is never set */
    next.end += OPENMPI_NAME_WIDTH;    /* i_name */
    member(&next, 4);                  /* i_flags */
    pointer(&next);                    /* i_keyhash */
    layout->session.fortran = member(&next, 4);
    layout->session.errhandler = pointer(&next);
    member(&next, 4); /* errhandler_type */
    layout->session.size = total(&next);
}

/* ompi_message_t */
static void describe_message(struct openmpi_layout *layout, int word)
{
    struct builder next = {layout->free_list_item.size, word};
    layout->message.fortran = member(&next, 4);
    layout->message.comm = pointer(&next);
    layout->message.request = pointer(&next);
    layout->message.peer = member(&next, 4);
    layout->message.bytes = pointer(&next);
    layout->message.size = total(&next);
}

/* ompio_file_t, up to the end of its view. A tile is one repetition of the filetype. */
static void describe_ompio_view(struct openmpi_layout *layout, int word, bool has_full_name)
{
    struct builder next = {layout->ompio_file.file + word, word};
    layout->ompio_view.offset = member(&next, 8);
    layout->ompio_view.displacement = member(&next, 8);
    next.end = layout->ompio_file.size;
    member(&next, (1 + has_full_name) * word); /* f_filename, f_fullfilename */
    layout->ompio_view.representation = pointer(&next);
    member(&next, 3 * word); /* f_mem_convertor, f_file_convertor, f_info */
    member(&next, 4);        /* f_flags */
    pointer(&next);          /* f_fs_ptr */
    member(&next, 4);        /* f_fs_block_size */
    layout->ompio_view.atomic = member(&next, 4);
    pointer(&next);                                    /* f_stripe_size */
    member(&next, 4);                                  /* f_stripe_count */
    member(&next, 2 * word);                           /* f_cc_size, f_avg_view_size */
    member(&next, 2 * 4);                              /* f_bytes_per_agg, f_fstype */
    pointer(&next);                                    /* f_split_coll_req */
    member(&next, 1);                                  /* f_split_coll_in_use */
    member(&next, 2 * word);                           /* f_sharedfp_data, f_decoded_iov */
    member(&next, 4);                                  /* f_iov_count */
    member(&next, 2 * word);                           /* f_iov_type, f_position_in_file_view */
    layout->ompio_view.bytes_in_tile = pointer(&next); /* f_total_bytes */
    member(&next, 4);                                  /* f_index_in_file_view */
    layout->ompio_view.tile_extent = pointer(&next);
    layout->ompio_view.tile_bytes = pointer(&next);
    layout->ompio_view.etype = pointer(&next);
    pointer(&next);                               /* f_filetype */
    layout->ompio_view.filetype = pointer(&next); /* f_orig_filetype */
    layout->ompio_view.etype_bytes = pointer(&next);
    layout->ompio_view.size = total(&next);
}

/* The beginning of ompi_osc_sm_module_t, and ompi_osc_sm_node_state_t */
static void describe_sm_window(struct openmpi_layout *layout, int word)
{
    enum { PATH_WIDTH = 4097 };
    struct builder next = {layout->window_module.size, word};
    pointer(&next); /* comm */
    layout->sm_module.flavor = member(&next, 4);
    member(&next, 3 * 4);    /* seg_ds: seg_cpid, flags, seg_id */
    member(&next, 2 * word); /* seg_size, seg_base_addr */
    member(&next, PATH_WIDTH);
    pointer(&next);   /* segment_base */
    member(&next, 1); /* noncontig */
    pointer(&next);   /* sizes */
    layout->sm_module.bases = pointer(&next);
    pointer(&next); /* disp_units */
    layout->sm_module.start_group = pointer(&next);
    layout->sm_module.post_group = pointer(&next);
    member(&next, 4); /* my_sense */
    layout->sm_module.locks = pointer(&next);
    pointer(&next); /* global_state */
    layout->sm_module.own_state = pointer(&next);
    layout->sm_module.states = pointer(&next);
    layout->sm_module.size = total(&next);

    next = (struct builder){0, word};
    member(&next, 4);                             /* complete_count */
    layout->sm_state.tickets = member(&next, 4);  /* lock.counter */
    layout->sm_state.released = member(&next, 4); /* lock.write */
    layout->sm_state.admitted = member(&next, 4); /* lock.read */
    member(&next, 4);                             /* accumulate_lock */
    layout->sm_state.size = next.end;
}

/* The beginning of ompi_osc_rdma_sync_t, and what follows `all_sync` in ompi_osc_rdma_module_t */
static void describe_rdma_window(struct openmpi_layout *layout, int word)
{
    struct builder next = {layout->object.size, word};
    layout->rdma_epoch.module = pointer(&next);
    layout->rdma_epoch.type = member(&next, 4);
    layout->rdma_epoch.target = member(&next, 4 + 2 * 2); /* sync.lock */
    layout->rdma_epoch.lock = layout->rdma_epoch.target + 4;
    layout->rdma_epoch.size = total(&next);

    next = (struct builder){0, word};
    layout->rdma_after_epoch.post_group = pointer(&next);
    member(&next, layout->list.size); /* pending_posts */
    layout->rdma_after_epoch.passive_epochs = member(&next, 8);
    layout->rdma_after_epoch.lock_table = member(&next, layout->hash_table.size);
    layout->rdma_after_epoch.locks = pointer(&next);
    layout->rdma_after_epoch.size = total(&next);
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
    describe_other_requests(layout, pointer_size);
    describe_type_arguments(layout, pointer_size);
    describe_op(layout, pointer_size);
    describe_info_entry(layout, pointer_size);
    describe_session(layout, pointer_size);
    describe_message(layout, pointer_size);
    describe_ompio_view(layout, pointer_size, false);
    layout->old_ompio_view = layout->ompio_view;
    describe_ompio_view(layout, pointer_size, true);
    describe_sm_window(layout, pointer_size);
    describe_rdma_window(layout, pointer_size);
}
