/* OPAL, Open MPI's base library: objects that know their class, and its containers. */
#ifndef MPIQ_READERS_OPENMPI_OPAL_H
#define MPIQ_READERS_OPENMPI_OPAL_H

#include "readers/model.h"
#include "readers/openmpi/layout.h"

/* X(constant, the class's name, its part of the layout) */
#define OPAL_CLASSES(X)                                                                            \
    X(CLASS_POINTER_ARRAY, opal_pointer_array_t, pointer_array)                                    \
    X(CLASS_LIST, opal_list_t, list)                                                               \
    X(CLASS_FREE_LIST, opal_free_list_t, free_list)                                                \
    X(CLASS_HASH_TABLE, opal_hash_table_t, hash_table)                                             \
    X(CLASS_DATATYPE, opal_datatype_t, base_datatype)                                              \
    X(CLASS_DERIVED_DATATYPE, ompi_datatype_t, datatype)                                           \
    X(CLASS_INFO, ompi_info_t, info)                                                               \
    X(CLASS_SESSION, ompi_instance_t, session)                                                     \
    X(CLASS_MESSAGE, ompi_message_t, message)                                                      \
    X(CLASS_GROUP, ompi_group_t, group)                                                            \
    X(CLASS_COMM, ompi_communicator_t, comm)                                                       \
    X(CLASS_TOPOLOGY, mca_topo_base_module_t, topology)                                            \
    X(CLASS_CARTESIAN, mca_topo_base_comm_cart_2_2_0_t, cartesian)                                 \
    X(CLASS_GRAPH, mca_topo_base_comm_graph_2_2_0_t, graph)                                        \
    X(CLASS_DIST_GRAPH, mca_topo_base_comm_dist_graph_2_2_0_t, dist_graph)                         \
    X(CLASS_ATTRIBUTE, attribute_key_value_t, attribute)                                           \
    X(CLASS_OLD_ATTRIBUTE, attribute_value_t, old_attribute)                                       \
    X(CLASS_ERRHANDLER, ompi_errhandler_t, errhandler)                                             \
    X(CLASS_WINDOW, ompi_win_t, window)                                                            \
    X(CLASS_FILE, ompi_file_t, file)                                                               \
    X(CLASS_REQUEST, ompi_request_t, request)                                                      \
    X(CLASS_BASE_SEND, mca_pml_base_send_request_t, send)                                          \
    X(CLASS_GENERALIZED, ompi_grequest_t, generalized)                                             \
    X(CLASS_COMM_REQUEST, ompi_comm_request_t, comm_request)                                       \
    X(CLASS_IDUP_CONTEXT, ompi_comm_idup_with_info_context_t, idup_context)                        \
    X(CLASS_OB1_COMM, mca_pml_ob1_comm_t, ob1_comm)                                                \
    X(CLASS_OB1_PEER, mca_pml_ob1_comm_proc_t, ob1_peer)                                           \
    X(CLASS_OB1_FRAGMENT, mca_pml_ob1_recv_frag_t, ob1_fragment)                                   \
    X(CLASS_OB1_SEND, mca_pml_ob1_send_request_t, ob1_send)                                        \
    X(CLASS_OB1_RECEIVE, mca_pml_ob1_recv_request_t, ob1_receive)

/* Classes of which the layout describes only the beginning, so that they may be larger. */
#define OPAL_LARGER_CLASSES(X)                                                                     \
    X(CLASS_OP, ompi_op_t, op)                                                                     \
    X(CLASS_INFO_ENTRY, opal_info_entry_t, info_entry)                                             \
    X(CLASS_STRING, opal_cstring_t, string)                                                        \
    X(CLASS_RDMA_EPOCH, ompi_osc_rdma_sync_t, rdma_epoch)                                          \
    X(CLASS_ID_CONTEXT, ompi_comm_cid_context_t, object)                                           \
    X(CLASS_REDUCTION_CONTEXT, ompi_comm_allreduce_context_t, object)                              \
    X(CLASS_FILE_REQUEST, mca_ompio_request_t, file_request)                                       \
    X(CLASS_RDMA_REQUEST, ompi_osc_rdma_request_t, rdma_request)                                   \
    X(CLASS_PT2PT_REQUEST, ompi_osc_pt2pt_request_t, pt2pt_request)

enum opal_class {
#define X(constant, name, part) constant,
    OPAL_CLASSES(X) OPAL_LARGER_CLASSES(X)
#undef X
        CLASS_COUNT
};

struct opal {
    struct target *target;
    struct openmpi_layout layout;
    mqs_taddr_t verified[CLASS_COUNT]; /* the latest class found to be, or to derive from, each */
};

/* Whether the opal_class_t at an address is, or derives from, a class of the expected name whose
 * size agrees with the layout. */
bool opal_class_is(struct opal *opal, mqs_taddr_t class_address, enum opal_class expected);

/* A view of an object, which is damaged unless its class passes opal_class_is. */
struct view opal_object(struct opal *opal, mqs_taddr_t address, enum opal_class expected);

/* The same, of a global object. */
struct view opal_global(struct opal *opal, const char *symbol, enum opal_class expected);

/* The address of a class that has ever had an object, or else 0. OPAL initialises a class when it
 * makes the first. */
mqs_taddr_t opal_class_in_use(struct opal *opal, const char *symbol, enum problem *problem);

/* The items of an opal_pointer_array_t, which may be NULL. */
struct opal_array {
    struct view items;
    size_t length;
};
struct opal_array opal_array(struct opal *opal, const char *symbol);
struct opal_array opal_array_at(struct opal *opal, mqs_taddr_t address);
mqs_taddr_t opal_array_item(struct opal_array *array, size_t index);

/* Walks an opal_list_t that is a member of `owner`:
 *     for (struct opal_list list = opal_list(opal, &owner, offset); opal_list_has_item(&list);
 *          opal_list_advance(&list, &item))
 *         item = a view at list.item;
 * Afterwards `error` says whether the walk reached the end. */
struct opal_list {
    const struct openmpi_layout *layout;
    mqs_taddr_t sentinel;
    mqs_taddr_t item;
    uint64_t stated_length; /* it lags while an item is being added or removed */
    struct walk walk;
    enum problem error;
};
struct opal_list opal_list(const struct opal *opal, struct view *owner, int offset);
bool opal_list_has_item(struct opal_list *list);
void opal_list_advance(struct opal_list *list, struct view *item);

/* Adds the values of an opal_hash_table_t, which are pointers. */
enum problem opal_hash_values(struct opal *opal, mqs_taddr_t address, address_list *values);

/* Adds the address of every item that an opal_free_list_t has made, in use or not, having
 * fetched them a slab at a time. */
enum problem opal_free_list_items(struct opal *opal, mqs_taddr_t address, address_map *items);

#endif
