// Bytes between the ranks of a job of two or more. A note is a short text that says what a rank is
// about to do. A rank that has ended answers with empty notes, so that none waits for it in vain.
#pragma once

#include "mpi/job.h"

// Between two ranks, the messages of each channel arrive in order.
typedef enum { KA_NOTES, KA_DIRECT, KA_COLLECTIVE } ka_channel;

// Both only begin: the memory is in use until ka_message_wait.
void ka_message_send(const ka_job *job, int to, ka_channel channel, const void *data, int bytes);
void ka_message_receive(const ka_job *job, int from, ka_channel channel, void *data, int bytes);
void ka_message_wait(void);

// Takes a rank's note. `text` lasts for the call.
typedef void ka_note_reader(void *context, const char *text, int length);

// Waits for the next note that a rank sends on KA_NOTES.
void ka_message_read_note(const ka_job *job, int from, ka_note_reader *read, void *context);

// Every rank gives a note and reads them all, in order of rank.
void ka_message_share_notes(const ka_job *job, const char *text, int length, ka_note_reader *read,
                            void *context);

// Answers for this rank until all have ended. A message that it never received ends the job.
void ka_message_close(const ka_job *job);
