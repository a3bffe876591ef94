// Brief work on several cores at once. Waking a driver's own workers and being woken by them costs
// as much as streaming a few megabytes. So the calling thread shares the work with a crew of ours,
// which watches for the next task a moment before it sleeps.
#pragma once

#include "runtime/device.h"

// Calls `task` with each part from 0, and returns when all are over. The caller does them all
// where the device has no crew.
typedef void ka_crew_task(const void *data, size_t part);
void ka_crew_split(const ka_device *device, ka_crew_task *task, const void *data, int parts);

// Sends the crew to sleep at once, since the main lane wants the cores.
void ka_crew_rest(void);

// At exit.
void ka_crew_close(void);
