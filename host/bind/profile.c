#include "bind/bind.h"

void ka_bind_profile(lua_State *L) {
  (void)L;
}
