/* Keeps the ELF files that have been opened, and all that has been indexed in them. */
#ifndef MPIQ_DEBUGGER_SHIM_ELF_FILE_CACHE_H
#define MPIQ_DEBUGGER_SHIM_ELF_FILE_CACHE_H

struct file_cache;

/* The cache must outlive its processes. It owns the types and names that they give out. */
struct file_cache *file_cache_create(void);
/* Accepts NULL. */
void file_cache_destroy(struct file_cache *cache);

#endif
