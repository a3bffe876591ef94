// Says on the terminal that a kernel is being compiled, and takes that back when it is done.
#pragma once

// Does nothing unless standard error is a terminal that can erase.
void ka_notice_compiles(void);
