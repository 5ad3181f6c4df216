/* The causes that several rules for collectives propose. */
#include "diagnosis/collective_search.h"

const struct cause_kind kind_mismatch = {
    "collective-mismatch", "mismatched collectives",
    "Make every member call the same collectives in the same order; look for an early return or a "
    "loop count that differs by rank.",
    "See whether every member makes the same collectives in the same order."};

const struct cause_kind root_mismatch = {"collective-root-mismatch", "roots disagree",
                                         "Pass the same root on every member.",
                                         "Print the root on each member."};

const struct cause_kind count_mismatch = {
    "collective-count-mismatch", "counts or datatypes differ",
    "Make each member send as many bytes as its receiver expects, also where that is none.",
    "Print the counts and datatypes on each member."};

const struct cause_kind communicator_mismatch = {
    "collective-communicator-mismatch", "collectives on different communicators",
    "Pass the same communicator, and use communicators in the same order on every rank.",
    "See which communicator each member passes."};

const struct cause_kind loop_count = {
    "collective-loop-count", "a loop runs more often on some ranks",
    "Let all members take the same number of turns: base the loop's exit, and any condition around "
    "the call, on a value that they have agreed on, as with MPI_Allreduce.",
    "Count the loop's turns on each member."};

const struct cause_kind fence_mismatch = {
    "fence-mismatch", "an extra or a missing fence",
    "Call MPI_Win_fence equally often on every member of the window, even one that moves no data.",
    "Count the calls of MPI_Win_fence on each member."};

const struct cause_kind skipped_collective = {
    "collective-skipped", "a skipped collective",
    "Call it on every member, even one with no data, or on a communicator of those that take part.",
    "See whether every member's path leads to the collective."};

const struct cause_kind collective_order = {"call-order", "calls in different orders",
                                            "Make collective calls in the same order on every "
                                            "rank, also where they are on different windows, "
                                            "files or communicators.",
                                            "See whether each rank makes the other's call later."};

const struct cause_kind finalized_member = {
    "peer-finalized", "a peer has finalized",
    "Call the collective on every member. After an error on some ranks only, call MPI_Abort.",
    "See whether that rank's path leads to the collective."};
