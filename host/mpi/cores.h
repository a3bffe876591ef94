// Sharing a machine's CPUs among its ranks. Drivers start a worker for each CPU that the process
// may use, so it is enough to narrow that set before they start.
#pragma once

#include "mpi/job.h"

// Confines this process to its part of the CPUs that the launcher gave to several ranks alike. All
// ranks call it. Returns whether there are too few for one each, in which case it has just one.
bool ka_cores_take_share(const ka_job *job);

// Lets every thread run on any of the launcher's CPUs again.
void ka_cores_give_back(void);
