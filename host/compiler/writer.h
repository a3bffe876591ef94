// What the generator's parts share: generate.c, preamble.c, rewrite.c and swept.c.
#pragma once

#include "compiler/generate.h"
#include "compiler/syntax.h"

typedef struct {
  const ka_unit *unit;
  const ka_variant *variant;
  const ka_plan *plan;
  ka_generated *out;
  bool computes_half;
  const ka_definition *definition; // being written
  ka_place place;                  // of the current line
  int line, indent;
  size_t counted; // bytes of the text whose newlines `line` includes
} ka_writer;

#define KA_WRITE(writer, ...) ka_text_format(&(writer)->out->text, __VA_ARGS__)

// Starts a line that stems from `place`.
void ka_write_line(ka_writer *writer, ka_place place);

// Writes tokens, each on a line for its own place, with their checks and other changes.
void ka_write_tokens(ka_writer *writer, int at, int end);

// The name of a hidden argument.
void ka_write_hidden(ka_writer *writer, ka_hidden hidden);

// The length that a site's index is tested against.
void ka_write_length(ka_writer *writer, const ka_site *site);

// The launch's constants, the parts of the prelude that the kernel uses, and its types.
void ka_write_preamble(ka_writer *writer);

// Assertions that the source's own structs are laid out as the `types` option says.
void ka_write_layout_checks(ka_writer *writer);

// Whether `half` in the source must become ka_half to compile.
bool ka_renames_half(const ka_writer *writer);

// A type's name in the generated text.
void ka_write_type(ka_writer *writer, const ka_dtype *dtype);

// Whether calls to OpenCL's maths functions go to the prelude's, which vectorise.
bool ka_routes_maths(const ka_writer *writer);

// The user's own declaration of a parameter, with `x[]` as `*x`; and the value that it starts with.
void ka_write_declaration(ka_writer *writer, int position);
void ka_write_initial_value(ka_writer *writer, int position);

void ka_write_hidden_parameter(ka_writer *writer, ka_hidden hidden);

// All the kernel's arguments, the hidden ones too: `declared` with their types, or only named.
void ka_write_arguments(ka_writer *writer, bool declared, const char *before, const char *between);

// The kernel's signature and its opening brace.
void ka_write_signature(ka_writer *writer);

// The declaration of ka_context.
void ka_write_context(ka_writer *writer);

// The whole kernel, in the swept layout.
void ka_write_swept(ka_writer *writer);
