// A draft (see support/file.h) as a buffered stream, for libraries that write in small amounts.
#pragma once

#include "support/file.h"

#include <stdio.h>

typedef struct {
  ka_draft draft;
  FILE *stream;
  char *buffer;
} ka_output;

bool ka_output_open(ka_output *output, const char *path, ka_error *error);

// Says that the file could not be written, for the reason in errno, and returns false.
bool ka_output_fail(const ka_output *output, ka_error *error);

// Replaces the file if `complete`; else drops the draft and returns false, leaving `error` alone.
bool ka_output_close(ka_output *output, bool complete, ka_error *error);
