#include "support/number.h"

#include <float.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

const ka_whole_range ka_ranges[KA_U64 + 1] = {
    [KA_BOOL] = {0, 1},
    [KA_I8] = {INT8_MIN, INT8_MAX},
    [KA_I16] = {INT16_MIN, INT16_MAX},
    [KA_I32] = {INT32_MIN, INT32_MAX},
    [KA_I64] = {INT64_MIN, INT64_MAX},
    [KA_U8] = {0, UINT8_MAX},
    [KA_U16] = {0, UINT16_MAX},
    [KA_U32] = {0, UINT32_MAX},
    [KA_U64] = {0, UINT64_MAX},
};

double ka_element_to_double(const ka_dtype *dtype, const void *element) {
  return ka_number_to_double(ka_number_load(dtype, element));
}

void ka_number_format(ka_number value, const ka_dtype *dtype, char *text, size_t size) {
  if (ka_number_make_whole(&value)) {
    snprintf(text, size, value.kind == KA_I64 ? "%" PRId64 : "%" PRIu64, value.natural);
  } else if (isnan(value.real)) {
    snprintf(text, size, "nan");
  } else {
    for (int digits = 1; digits <= DBL_DECIMAL_DIG; digits++) {
      snprintf(text, size, "%.*g", digits, value.real);
      ka_cell back = {0};
      ka_number_store((ka_number){KA_F64, .real = strtod(text, NULL)}, dtype, &back);
      if (ka_number_load(dtype, &back).real == value.real) break;
    }
  }
}
