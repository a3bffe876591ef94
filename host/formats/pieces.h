// Going through an array a piece at a time, so that neither a view nor an array on a GPU is ever
// copied whole on its way to or from a file.
#pragma once

#include "runtime/transfer.h"

typedef struct {
  ka_array array;     // borrows its storage
  int access;         // KA_READ or KA_WRITE
  int64_t done;       // elements before this piece, in row-major order
  int64_t count;      // elements in it; 0 when there is none
  ka_mapping mapping; // holds them
} ka_pieces;

// Before the first piece. Fortran order is the row-major order of the transpose.
ka_pieces ka_pieces_of(const ka_array *array, bool fortran_order, int access);

// Lets go of the current piece and maps the next, if there is one.
bool ka_pieces_next(ka_pieces *pieces, ka_error *error);

// Lets go of the current piece, to stop early.
void ka_pieces_stop(ka_pieces *pieces);
