#include "bind/bind.h"

void ka_bind_broadcast(lua_State *L) {
  (void)L;
}
