/* What a process spends its time on, kept where its parent can see it, so that a time-out can name
 * its cause. Until work_steps_share has been called, the other functions do nothing. */
#ifndef MPIQ_SUPPORT_WORK_STEPS_H
#define MPIQ_SUPPORT_WORK_STEPS_H

enum work_step {
    STEP_QUERYING, /* all that is no other step: the plugin, and the record that it fills */
    STEP_OPENING,
    STEP_STOPPING,
    STEP_UNWINDING,
    STEP_DEBUG_INFO,
    STEP_SOURCES,
    STEP_COUNT,
};

/* Call it before each task, and the first time before the fork. It clears the account. */
void work_steps_share(void);

/* Steps nest: pass the result to work_step_end. `file` is what the step reads, or NULL. */
enum work_step work_step_begin(enum work_step step, const char *file);
void work_step_end(enum work_step outer);

/* Once the child has ended: the step that took longest, in words. The caller frees them. */
char *work_steps_explain(void);

#endif
