#include "bind/bind.h"

void ka_bind_device(lua_State *L) {
  (void)L;
}
