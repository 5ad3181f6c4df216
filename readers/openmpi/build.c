/* Tells which build of Open MPI a process runs. No layout is used, whatever its source, until the
 * process's own classes and predefined objects have confirmed it. */
#include "readers/openmpi/openmpi.h"

#include <string.h>

static const struct layout_need needs[] = {
#define PART(part)
#define END(part)
/* NOLINTNEXTLINE(bugprone-macro-parentheses): a member designator */
#define SLOT(part, member) offsetof(struct openmpi_layout, part.member)
#define SIZE(part, type) {#type, NULL, SLOT(part, size), false},
#define FIELD(part, member, type, field) {#type, #field, SLOT(part, member), false},
#define OPTIONAL(part, member, type, field) {#type, #field, SLOT(part, member), true},
#include "readers/openmpi/needs.def"
};

enum { NEED_COUNT = sizeof needs / sizeof *needs, LARGEST_STRUCTURE = 1 << 16 };

static bool is_sane(const struct openmpi_layout *layout)
{
    for (size_t i = 0; i < NEED_COUNT; i++) {
        int value;
        memcpy(&value, (const char *)layout + needs[i].slot, sizeof value);
        if (value > LARGEST_STRUCTURE || (!needs[i].field && value == 0))
            return false;
    }
    return true;
}

/* The private structures and the meaning of members are known for these two series only. */
static bool fits_release(struct openmpi *mpi)
{
    const struct openmpi_layout *layout = mpi->layout;
    mqs_taddr_t address = target_symbol(mpi->target, "mca_pml_base_selected_component");
    struct view pml = view_at(mpi->target, address, layout->component.size);
    int major = view_int(&pml, layout->component.major);
    int minor = view_int(&pml, layout->component.minor);
    return is_openmpi_5(layout) ? major == 5 && minor == 0 : major == 4 && minor == 1;
}

static bool fits_world(struct openmpi *mpi)
{
    const struct openmpi_layout *layout = mpi->layout;
    mpi->comm_table = opal_array(&mpi->opal, "ompi_mpi_communicators");
    struct view world = opal_object(&mpi->opal, opal_array_item(&mpi->comm_table, 0), CLASS_COMM);
    struct view self = opal_object(&mpi->opal, opal_array_item(&mpi->comm_table, 1), CLASS_COMM);
    mqs_taddr_t group_address = view_pointer(&world, layout->comm.local_group);
    struct view group = opal_object(&mpi->opal, group_address, CLASS_GROUP);
    mqs_taddr_t errhandler = view_pointer(&world, layout->comm.errhandler);
    return view_int(&self, layout->comm.fortran) == 1 &&
           view_pointer(&world, layout->comm.remote_group) == group_address &&
           view_int(&group, layout->group.rank) == view_int(&world, layout->comm.rank) &&
           !opal_object(&mpi->opal, errhandler, CLASS_ERRHANDLER).error && !group.error;
}

static bool fits_datatypes(struct openmpi *mpi)
{
    const struct openmpi_layout *layout = mpi->layout;
    mqs_taddr_t address = target_symbol(mpi->target, "ompi_mpi_int");
    struct view type = view_at(mpi->target, address, layout->datatype.size);
    return view_size(&type, layout->base_datatype.bytes) == 4 &&
           !opal_object(&mpi->opal, address, CLASS_DATATYPE).error;
}

/* A request holds a datatype convertor, which is larger in builds for CUDA. */
static bool fits_requests(struct openmpi *mpi)
{
    mqs_taddr_t address = target_symbol(mpi->target, "mca_pml_base_send_request_t_class");
    return opal_class_is(&mpi->opal, address, CLASS_BASE_SEND);
}

static bool fits(struct openmpi *mpi)
{
    if (!is_sane(mpi->layout))
        return false;
    memset(mpi->opal.verified, 0, sizeof mpi->opal.verified);
    describe_private_structures(&mpi->opal.layout, mpi->target->pointer_size);
    return fits_release(mpi) && fits_requests(mpi) && fits_world(mpi) && fits_datatypes(mpi);
}

static bool fits_one_of(struct openmpi *mpi, const struct openmpi_table *tables)
{
    for (const struct openmpi_table *table = tables; table->rows; table++)
        if (layout_from_table(table->rows, table->count, needs, NEED_COUNT, &mpi->opal.layout) &&
            fits(mpi))
            return true;
    return false;
}

bool openmpi_find_layout(struct openmpi *mpi)
{
    struct openmpi_layout *layout = &mpi->opal.layout;
    if (layout_from_debugger(mpi->target->host, needs, NEED_COUNT, layout) && fits(mpi))
        return true;
    return fits_one_of(mpi, openmpi_x86_64_tables) || fits_one_of(mpi, openmpi_aarch64_tables);
}

static bool makes_items_of(struct openmpi *mpi, const char *free_list, enum opal_class expected)
{
    struct view list = opal_global(&mpi->opal, free_list, CLASS_FREE_LIST);
    mqs_taddr_t item_class = view_pointer(&list, mpi->layout->free_list.item_class);
    return opal_class_is(&mpi->opal, item_class, expected);
}

bool openmpi_fits_ob1(struct openmpi *mpi)
{
    struct view world = opal_object(&mpi->opal, opal_array_item(&mpi->comm_table, 0), CLASS_COMM);
    mqs_taddr_t matching = view_pointer(&world, mpi->layout->comm.pml);
    return !opal_object(&mpi->opal, matching, CLASS_OB1_COMM).error &&
           makes_items_of(mpi, "mca_pml_base_send_requests", CLASS_OB1_SEND) &&
           makes_items_of(mpi, "mca_pml_base_recv_requests", CLASS_OB1_RECEIVE);
}
