#include "runtime/queue.h"
#include "runtime/fault.h"
#include "runtime/tape.h"

#include <semaphore.h>
#include <signal.h>

// A marker follows every so many commands, and the host then waits for the marker before it. So
// the device always has work, and never more than twice this much.
enum { CHECKPOINT_INTERVAL = 256 };

static volatile sig_atomic_t interruptible, interrupted;
static sem_t wake_up;
static const ka_device *abandoned; // its last wait was interrupted

void ka_queue_allow_interrupts(bool allowed) {
  static bool ready;
  if (!ready) ready = sem_init(&wake_up, 0, 0) == 0;
  interruptible = allowed && ready;
}

void ka_queue_interrupt(void) {
  if (!interruptible) return;
  interrupted = true;
  sem_post(&wake_up);
}

bool ka_queue_interruptible(void) {
  return interruptible;
}

static void CL_CALLBACK on_complete(cl_event event, cl_int status, void *unused) {
  (void)event, (void)status, (void)unused;
  sem_post(&wake_up);
}

static bool is_pending(cl_event event) {
  cl_int state = CL_COMPLETE;
  clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
  return state > CL_COMPLETE;
}

// A driver's own waits go on through signals, so an interruptible one sleeps on a semaphore.
static bool wait_for(ka_device *device, cl_event event, ka_error *error) {
  interrupted = false;
  if (interruptible && clSetEventCallback(event, CL_COMPLETE, on_complete, NULL) == CL_SUCCESS) {
    while (sem_trywait(&wake_up) == 0) {
    } // left by earlier waits
    while (!interrupted && is_pending(event)) sem_wait(&wake_up);
  }
  if (interrupted) {
    abandoned = device;
    return KA_FAIL(error, "interrupted");
  }
  cl_int status = clWaitForEvents(1, &event);
  return status == CL_SUCCESS || ka_cl_fail(error, "waiting for the device", status);
}

static bool enqueue_marker(ka_device *device, cl_event *marker, ka_error *error) {
  cl_command_queue queue = device->queues[KA_LANE_MAIN];
  cl_int status = clEnqueueMarkerWithWaitList(queue, 0, NULL, marker);
  if (status != CL_SUCCESS) return ka_cl_fail(error, "waiting for the device", status);
  clFlush(queue);
  return true;
}

static void drop_checkpoint(ka_device *device) {
  if (device->checkpoint) clReleaseEvent(device->checkpoint);
  device->checkpoint = NULL;
}

static bool advance_checkpoint(ka_device *device, ka_error *error) {
  if (device->checkpoint) {
    if (!wait_for(device, device->checkpoint, error)) return false;
    device->completed = device->checkpoint_ticket;
    drop_checkpoint(device);
  }
  device->checkpoint_ticket = device->submitted;
  return enqueue_marker(device, &device->checkpoint, error);
}

bool ka_queue_submitted(ka_device *device, ka_error *error) {
  device->submitted++;
  cl_int status = clFlush(device->queues[KA_LANE_MAIN]);
  if (status != CL_SUCCESS) return ka_cl_fail(error, "starting the device", status);
  return device->submitted - device->checkpoint_ticket < CHECKPOINT_INTERVAL ||
         advance_checkpoint(device, error);
}

static bool finish(ka_device *device, ka_error *error) {
  if (interruptible) {
    cl_event marker;
    if (!enqueue_marker(device, &marker, error)) return false;
    bool reached = wait_for(device, marker, error);
    clReleaseEvent(marker);
    return reached;
  }
  cl_int status = clFinish(device->queues[KA_LANE_MAIN]);
  return status == CL_SUCCESS || ka_cl_fail(error, "waiting for the device", status);
}

bool ka_queue_drain(ka_device *device, ka_error *error) {
  if (ka_queue_idle(device)) return true;
  if (!finish(device, error)) return false;
  device->completed = device->checkpoint_ticket = device->submitted;
  drop_checkpoint(device);
  if (abandoned == device) abandoned = NULL;
  return true;
}

bool ka_queue_drain_firmly(ka_device *device, ka_error *error) {
  const bool was_interruptible = interruptible;
  interruptible = false;
  const bool drained = ka_queue_drain(device, error);
  interruptible = was_interruptible;
  return drained;
}

bool ka_queue_wait(ka_device *device, ka_error *error) {
  return ka_queue_drain(device, error) && ka_fault_check(device, error);
}

bool ka_queue_wait_all(ka_error *error) {
  if (ka_recording) ka_tape_add_wait();
  ka_device *devices;
  int count = ka_device_listed(&devices);
  for (int i = 0; i < count; i++)
    if (devices[i].context && !ka_queue_wait(&devices[i], error)) return false;
  return true;
}

cl_int ka_queue_open(ka_device *device, ka_lane lane, bool timed) {
  cl_int status;
  cl_command_queue queue = clCreateCommandQueue(device->context, device->ids[lane],
                                                timed ? CL_QUEUE_PROFILING_ENABLE : 0, &status);
  if (status != CL_SUCCESS) return status;
  if (device->queues[lane]) clReleaseCommandQueue(device->queues[lane]);
  device->queues[lane] = queue;
  return CL_SUCCESS;
}

bool ka_queue_retime(ka_device *device, bool timed, ka_error *error) {
  if (device->exported) return true;
  if (!ka_queue_drain(device, error)) return false;
  cl_int status = ka_queue_open(device, KA_LANE_MAIN, timed);
  if (status == CL_SUCCESS && device->ids[KA_LANE_INLINE])
    status = ka_queue_open(device, KA_LANE_INLINE, timed);
  return status == CL_SUCCESS || ka_cl_fail(error, "making a queue", status);
}

bool ka_queue_set_timed(bool timed, ka_error *error) {
  ka_device *devices;
  int count = ka_device_listed(&devices);
  for (int i = 0; i < count; i++)
    if (devices[i].context && !ka_queue_retime(&devices[i], timed, error)) return false;
  return true;
}

bool ka_queue_close(ka_device *device) {
  ka_error error;
  return abandoned != device && ka_queue_drain(device, &error);
}
