// Line editing on the terminal, by libedit.
#pragma once

#include "support/error.h"

// Answers Tab. Given the line up to the cursor, it returns the text to insert, and may set
// `listing` to text that is shown under the line.
typedef const char *ka_completer(void *data, const char *line, int length, const char **listing);

bool ka_editor_open(ka_error *error);

typedef enum { KA_LINE_READ, KA_LINE_CANCELLED, KA_LINE_END } ka_line_outcome;

// `line` has its newline, and lasts until the next call.
ka_line_outcome ka_editor_read(const char *prompt, ka_completer *complete, void *data,
                               const char **line);

// Adds a line to those that the arrow keys and Ctrl-R reach.
void ka_editor_remember(const char *line);
