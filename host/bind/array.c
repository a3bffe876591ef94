#include "bind/bind.h"

void ka_bind_array(lua_State *L) {
  (void)L;
}
