/* A small library that mpiq cannot know by name. */
void exchange_wait(void);
