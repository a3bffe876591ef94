#include "cli/notice.h"

#include "runtime/program.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// The cursor goes back to where it was, so what is already on its line stays.
#define SAVE_CURSOR "\0337"
#define RESTORE_CURSOR "\0338"
#define ERASE_REST "\033[K"

static void on_compile(const char *kernel, bool compiling) {
  if (compiling)
    fprintf(stderr, SAVE_CURSOR "compiling %.40s..." RESTORE_CURSOR, kernel);
  else
    fputs(ERASE_REST, stderr);
}

void ka_notice_compiles(void) {
  const char *terminal = getenv("TERM");
  if (isatty(STDERR_FILENO) && !(terminal && strcmp(terminal, "dumb") == 0))
    ka_program_observe(on_compile);
}
