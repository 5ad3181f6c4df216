/* The text of the line that a frame is at, from the source file on this host. */
#ifndef MPIQ_REPORT_SOURCE_LINE_H
#define MPIQ_REPORT_SOURCE_LINE_H

#include "diagnosis/callers.h"

/* The line without its indentation, or NULL. The caller frees and escapes it. Sets *is_edited, and
 * gives NULL, if the file is newer than the code.
 *
 * A snapshot may name any path, so this reads only a regular file that has the frame's file name
 * and, once links are followed, is a source file by its suffix or a Python script. */
char *source_line_of(const struct code_frame *frame, bool *is_edited);

#endif
