/* The types that a file's DWARF defines. They last as long as the file. */
#ifndef MPIQ_DEBUGGER_SHIM_ELF_TYPES_H
#define MPIQ_DEBUGGER_SHIM_ELF_TYPES_H

#include <stdbool.h>

struct die_position;
struct elf_file;
struct type;
struct types;

enum name_space { TYPEDEF_NAME, TAG_NAME, NAME_SPACE_COUNT };

/* A complete type, or NULL. If the name is a typedef for a struct that its unit only declares, *tag
 * becomes that struct's tag. */
const struct type *type_in_file(struct elf_file *file, const char *name, enum name_space space,
                                const char **tag);

/* Where a struct, class or union is defined; its `dwarf` is NULL if the file has no such type. */
struct die_position tagged_type_position(struct elf_file *file, const char *tag);

int type_size(const struct type *type);
/* Members of anonymous structs and unions count as the type's own. -1 if there is none. */
int type_member_offset(const struct type *type, const char *name);

/* Whether a search of its types may take longer than all else that is read of the file. */
bool has_large_debug_info(struct elf_file *file);

void types_destroy(struct types *types);

#endif
