/* Where things are in UCX's structures. */
#ifndef MPIQ_READERS_UCX_LAYOUT_H
#define MPIQ_READERS_UCX_LAYOUT_H

#include "readers/layout.h"

struct ucx_layout {
    /* clang-format off */
#define PART(part) struct {
#define SIZE(part, type) int size;
#define FIELD(part, member, type, path) int member;
#define OPTIONAL FIELD
#define CONSTANT(part, member, name) int member;
#define END(part) } part; /* NOLINT(bugprone-macro-parentheses): a declarator */
#include "readers/ucx/needs.def"
#undef PART
#undef SIZE
#undef FIELD
#undef OPTIONAL
#undef CONSTANT
#undef END
    /* clang-format on */
};

/* From layout_tables.c, oldest release first. */
extern const struct ucx_layout ucx_tables[];
extern const size_t ucx_table_count;

#endif
