/* A prefix tree of stacks, outermost frame first. */
#ifndef MPIQ_REPORT_STACK_TREE_H
#define MPIQ_REPORT_STACK_TREE_H

#include "report/report.h"
#include "support/rank_set.h"

struct stack_tree *stack_tree_create(void);
void stack_tree_destroy(struct stack_tree *tree);

/* Begins one thread's stack. Ranks may come in any order. */
void stack_tree_begin(struct stack_tree *tree, int rank);
/* Adds its next frame. Equal texts merge. */
void stack_tree_add(struct stack_tree *tree, const char *text);
void stack_tree_end(struct stack_tree *tree);

/* Call it once, after the last stack. True if it left out branches to stay short. */
bool stack_tree_print(struct stack_tree *tree, FILE *out, const struct report_options *options);

#endif
