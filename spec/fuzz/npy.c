// libFuzzer harness for the .npy reader: the header's parser alone, then a whole file in memory.
#include "formats/npy_read.h"

#include <stdlib.h>
#include <string.h>

static bool read_memory(void *context, void *bytes, size_t count, ka_error *error) {
  (void)error;
  const uint8_t **next = context;
  memcpy(bytes, *next, count);
  *next += count;
  return true;
}

static void check_header(const ka_npy_header *header) {
  if (header->size < 0 || header->bytes != header->size * (int64_t)header->parts[0].size) abort();
  for (int i = 0; i < header->part_count; i++)
    if (header->parts[i].offset + header->parts[i].size > header->parts[0].size) abort();
}

// What kalua writes for the type that it has read must parse, to the same element size.
static void check_rewritten(const ka_npy_reader *reader) {
  static ka_npy_header again;
  ka_text text = {0};
  ka_error error;
  ka_npy_format_header(&text, reader->dtype, false, 0, NULL);
  const char *dict = memchr(text.data + 10, '{', text.length - 10);
  if (!ka_npy_parse_header(dict, strlen(dict), &again, &error)) abort();
  if (again.parts[0].size != reader->dtype->size) abort();
  ka_text_free(&text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static ka_npy_reader reader;
  ka_error error;
  if (ka_npy_parse_header((const char *)data, size, &reader.header, &error))
    check_header(&reader.header);

  if (!ka_npy_begin(&reader, (ka_byte_source){read_memory, &data, size}, &error)) return 0;
  check_header(&reader.header);
  check_rewritten(&reader);
  if (reader.header.size == 0) return 0;
  void *elements = malloc((size_t)reader.header.size * reader.dtype->size);
  if (!ka_npy_read_elements(&reader, elements, reader.header.size, &error)) abort();
  free(elements);
  return 0;
}
