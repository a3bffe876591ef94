// The little that a host must know of a SPIR-V module. Drivers need not report its signatures, and
// they abort on a module whose instructions do not add up.
#pragma once

#include "compiler/parameter.h"
#include "compiler/source.h"

// Checks that the source's text is a whole module.
bool ka_spirv_check(const ka_source *source, ka_error *error);

// Fills in the `count` parameters of a checked module's kernel. Structs are matched to the source's
// types by name.
void ka_spirv_parameters(const ka_source *source, const char *kernel, ka_parameter *parameters,
                         int count);
