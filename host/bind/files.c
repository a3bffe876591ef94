#include "bind/bind.h"

void ka_bind_files(lua_State *L) {
  (void)L;
}
