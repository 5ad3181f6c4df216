/* libfabric's tagged messages, for the reader of any MPI above it. Each provider has a matcher of
 * its own, whose headers no package installs. So the parts of a provider are found by their shape,
 * and every entry is checked against the pool or the list that holds it. */
#ifndef MPIQ_READERS_OFI_OFI_H
#define MPIQ_READERS_OFI_OFI_H

#include "readers/network.h"

/* The classes with which libfabric's objects begin, from its public ABI. */
enum ofi_class {
    OFI_CLASS_DOMAIN = 2,
    OFI_CLASS_ENDPOINT = 3,
    OFI_CLASS_RECEIVE_CONTEXT = 5,
    OFI_CLASS_SHARED_RECEIVE_CONTEXT = 6,
    OFI_CLASS_ADDRESS_VECTOR = 11,
    OFI_CLASS_COMPLETION_QUEUE = 14
};

/* The objects that an MPI has opened for its tagged messages. */
struct ofi_endpoint {
    mqs_taddr_t info;        /* the struct fi_info that they were opened with */
    mqs_taddr_t receiver;    /* the struct fid_ep to which receives are posted */
    mqs_taddr_t completions; /* its struct fid_cq */
};

/* Whether a word could be a pointer to an object on the heap. It fetches nothing. */
bool ofi_could_be_object(uint64_t word);

/* Whether an object of this class lies at the address. */
bool ofi_is_object(struct target *target, mqs_taddr_t address, enum ofi_class class);

/* Fills a zeroed network. A provider that cannot be read leaves every list unknown, and a problem
 * whose reason names it. `sends` may lack some that need no match to finish, and `matched` is not
 * read: an incomplete receive that is not in `posted` has been matched. */
void ofi_read(struct target *target, const struct ofi_endpoint *endpoint, struct network *network);

#endif
