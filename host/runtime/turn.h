// Processes take turns at a program in the driver's own cache. When two build one program at once,
// PoCL deletes the file of the first while it, or a third, is reading it, and that build fails.
#pragma once

#include "runtime/cache.h"
#include "runtime/traits.h"

// Waits until no other process is at the program. Pass the result to ka_turn_end.
int ka_turn_begin(const ka_traits *traits, ka_cache_key program);
void ka_turn_end(int turn);
