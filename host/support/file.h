// Reading a file whole, and replacing one so that a failure leaves the old one as it was.
#pragma once

#include "support/text.h"

#include <limits.h>

// Appends the file to `text`. More than `limit` bytes is an error.
bool ka_file_read(const char *path, size_t limit, ka_text *text, ka_error *error);

// Creates a folder and its parents.
bool ka_make_folders(const char *path);

// A file being written beside `path`, which it replaces on commit.
typedef struct {
  int descriptor;
  bool is_nameless;
  char path[PATH_MAX], temporary[PATH_MAX + 64];
} ka_draft;

// Whether a file is named as a draft, which a writer that is killed may leave behind.
bool ka_is_draft_name(const char *name);

bool ka_draft_open(ka_draft *draft, const char *path, ka_error *error);
// Both discard the draft when they fail.
bool ka_draft_write(ka_draft *draft, const void *bytes, size_t count, ka_error *error);
bool ka_draft_commit(ka_draft *draft, ka_error *error);
// Does nothing to a draft that is already committed or discarded.
void ka_draft_discard(ka_draft *draft);
