// All that the library's planning can learn of a call's arguments, as a few words to compare.
#pragma once

#include "bind/bind.h"
#include "runtime/tape.h"

enum { KA_LIKENESS_WORDS = 192 };

// It holds each array's type, device, shape and strides, and how the arrays share memory; strings,
// booleans and types; and tables of these. Of a number it holds only whether that is whole.
typedef struct {
  int length;
  uint64_t words[KA_LIKENESS_WORDS];
  ka_tape_inputs inputs;
  int places[KA_TAPE_INPUTS]; // of the arrays, on the stack
} ka_likeness;

// Describes a call of the function with that number, with all the values on the stack, and pushes
// the arrays that are in tables. False if there is too much to describe, or a value of some other
// kind.
bool ka_likeness_of(lua_State *L, uint64_t function, ka_likeness *likeness);
