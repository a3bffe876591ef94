#include "bind/bind.h"

void ka_bind_kernel(lua_State *L) {
  (void)L;
}
