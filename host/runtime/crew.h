// The inline lane on several cores at once. Waking PoCL's own workers and being woken by them costs
// as much as streaming a few megabytes. So the calling thread and a crew of ours each enqueue a
// share of the range on the inline device, and the crew watches for the next launch a moment
// before it sleeps.
#pragma once

#include "runtime/device.h"

// Runs work-items 1 to `shares` of a kernel in groups of one, and returns when all are over.
// Counting from 1 gives every enqueue an offset, so that PoCL compiles the kernel only once.
cl_int ka_crew_run(ka_device *device, cl_kernel kernel, int shares);

// Shares out work of the host's own: calls `task` with each part from 0, and returns when all are
// over. Without a crew the caller does them all.
typedef void ka_crew_task(const void *data, size_t part);
void ka_crew_split(ka_device *device, ka_crew_task *task, const void *data, int parts);

// Sends the crew to sleep at once, since the main lane wants the cores.
void ka_crew_rest(void);

// At exit.
void ka_crew_close(void);
