#include "runtime/reflect.h"

#include "compiler/spirv.h"
#include "runtime/queue.h"
#include "runtime/transfer.h"

#include <stdio.h>
#include <string.h>

enum { LONGEST_NAME = 512, WIDTH_CODES = 32, MOST_PROBED = 256 };

// The parameters whose types the driver names but does not explain: typedefs and structs.
typedef struct {
  int count;
  ka_ctype *types[MOST_PROBED];
  ka_text statements;
} type_probe;

static ka_space space_of(cl_kernel_arg_address_qualifier qualifier) {
  switch (qualifier) {
  case CL_KERNEL_ARG_ADDRESS_GLOBAL: return KA_SPACE_GLOBAL;
  case CL_KERNEL_ARG_ADDRESS_CONSTANT: return KA_SPACE_CONSTANT;
  case CL_KERNEL_ARG_ADDRESS_LOCAL: return KA_SPACE_LOCAL;
  default: return KA_SPACE_PRIVATE;
  }
}

static const char *keep(const ka_reflection *from, const char *text) {
  return ka_job_copy(from->memory, text, strlen(text));
}

static void read_type(const ka_reflection *from, char *name, ka_ctype *type, type_probe *probe) {
  const bool starred = strchr(name, '*');
  name[strcspn(name, "*")] = '\0';
  if (strncmp(name, "image", 5) == 0 && strstr(name, "d_")) return;
  if (strcmp(name, "void") == 0) type->base = KA_BASE_VOID;
  if (type->base == KA_BASE_VOID || strcmp(name, "sampler_t") == 0 || ka_ctype_named(name, type) ||
      probe->count == MOST_PROBED)
    return;
  ka_ctype_listed(from->source->types, strncmp(name, "struct ", 7) == 0 ? name + 7 : name, type);
  ka_text_format(&probe->statements, "  KA_PROBE(%d, *(%s%s)0)\n", probe->count, name,
                 type->pointers && !starred ? "" : " *");
  probe->types[probe->count++] = type;
}

static cl_int read_parameter(const ka_reflection *from, cl_kernel kernel, cl_uint position,
                             ka_parameter *parameter, type_probe *probe) {
  char name[LONGEST_NAME] = "", type_name[LONGEST_NAME] = "";
  cl_kernel_arg_address_qualifier space = 0;
  cl_kernel_arg_type_qualifier qualifiers = 0;
  clGetKernelArgInfo(kernel, position, CL_KERNEL_ARG_NAME, sizeof name, name, NULL);
  clGetKernelArgInfo(kernel, position, CL_KERNEL_ARG_TYPE_QUALIFIER, sizeof qualifiers, &qualifiers,
                     NULL);
  cl_int status = clGetKernelArgInfo(kernel, position, CL_KERNEL_ARG_TYPE_NAME, sizeof type_name,
                                     type_name, NULL);
  if (status == CL_SUCCESS)
    status = clGetKernelArgInfo(kernel, position, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof space,
                                &space, NULL);
  if (status != CL_SUCCESS) return status;
  *parameter = (ka_parameter){keep(from, name), keep(from, type_name),
                              .type = {space_of(space), .width = 1}};
  parameter->type.pointers = parameter->type.space != KA_SPACE_PRIVATE;
  parameter->written =
      parameter->type.space == KA_SPACE_GLOBAL && !(qualifiers & CL_KERNEL_ARG_TYPE_CONST);
  read_type(from, type_name, &parameter->type, probe);
  return CL_SUCCESS;
}

static bool read_kernel(const ka_reflection *from, const char *name, ka_plain_kernel *kernel,
                        type_probe *probe, ka_error *error) {
  if (!ka_entry_open(&kernel->entry, name, error)) return false;
  cl_uint count = 0;
  cl_int status =
      clGetKernelInfo(kernel->entry.kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL);
  // PoCL renames a kernel that is called like a built-in.
  kernel->name = keep(from, strncmp(name, "_cl_", 4) == 0 ? name + 4 : name);
  if (count > KA_MAX_PARAMETERS)
    return KA_FAIL(error, "kernel '%s' has more than the limit of %d parameters", kernel->name,
                   KA_MAX_PARAMETERS);
  ka_text_format(ka_job_buffer(from->memory), "kernel '%s'", kernel->name);
  ka_parameter *parameters = ka_job_alloc(from->memory, count * sizeof *parameters);
  kernel->signature =
      (ka_signature){keep(from, ka_job_buffered(from->memory)), (int)count, parameters};
  if (!from->text) ka_spirv_parameters(from->source, kernel->name, parameters, (int)count);
  for (cl_uint i = 0; from->text && i < count && status == CL_SUCCESS; i++)
    status = read_parameter(from, kernel->entry.kernel, i, &parameters[i], probe);
  return status == CL_SUCCESS || ka_cl_fail(error, "asking for a kernel's parameters", status);
}

// Each probed type gives its size, and id * WIDTH_CODES + width if it is a number or a vector.
static void write_probe(const ka_device *device, const char *source, const type_probe *probe,
                        ka_text *text) {
  ka_text_format(
      text,
      "%s\n\n#define KA_PROBE(n, value) ka_facts[2 * n] = sizeof(value); ka_facts[2 * n + 1] = 0",
      source);
  static const char *const widths[] = {"", "2", "3", "4", "8", "16"};
  for (ka_type_id id = KA_I8; id <= (device->traits.target.fp64 ? KA_F64 : KA_F32); id++)
    for (size_t i = 0; i < (id == KA_F16 ? 1 : sizeof widths / sizeof *widths); i++)
      ka_text_format(text, " + __builtin_types_compatible_p(__typeof__(value), %s%s) * (%d + %s)",
                     ka_dtypes[id].c_name, widths[i], (int)id * WIDTH_CODES, i ? widths[i] : "1");
  ka_text_format(text, ";\nkernel void ka_probe(global long *ka_facts) {\n%s}\n",
                 ka_text_string(&probe->statements));
}

static bool pass_array(ka_entry *entry, const ka_array *array, ka_error *error) {
  const cl_int status = ka_set_buffer(entry, 0, array->storage->buffer);
  return status == CL_SUCCESS || ka_cl_fail(error, "passing an argument", status);
}

static bool run_probe(ka_device *device, const char *text, const char *flags, int64_t count,
                      int64_t *facts, ka_error *error) {
  cl_int status;
  ka_entry entry = {device,
                    .program = clCreateProgramWithSource(device->context, 1, &text, NULL, &status)};
  if (status != CL_SUCCESS) return ka_cl_fail(error, "making the program", status);
  ka_text log = {0};
  ka_array array = {0};
  bool done = ka_program_compile(&entry, flags, "probe", &log, error) &&
              ka_entry_open(&entry, "ka_probe", error) &&
              ka_array_new(&array, device, &ka_dtypes[KA_I64], 1, &count, error) &&
              pass_array(&entry, &array, error) &&
              ka_enqueue(&entry, &(ka_ndrange){1, {1}, .group = {1}}, "probe", error) &&
              ka_array_read(&array, facts, error);
  if (array.storage) array.storage->ticket = device->submitted;
  ka_array_free(&array);
  ka_entry_close(&entry);
  ka_text_free(&log);
  return done;
}

// Only the driver knows what a typedef means under its own macros, so a kernel is made to tell.
static bool resolve(ka_device *device, const ka_reflection *from, const type_probe *probe,
                    ka_error *error) {
  int64_t facts[MOST_PROBED][2] = {0};
  ka_text text = {0};
  write_probe(device, from->text, probe, &text);
  bool done = run_probe(device, ka_text_string(&text), from->flags, 2 * (int64_t)probe->count,
                        &facts[0][0], error);
  ka_text_free(&text);
  for (int i = 0; done && i < probe->count; i++) {
    ka_ctype *type = probe->types[i];
    type->size = (size_t)facts[i][0];
    if (facts[i][1]) {
      type->base = KA_BASE_DTYPE;
      type->dtype = &ka_dtypes[facts[i][1] / WIDTH_CODES];
      type->width = (int)(facts[i][1] % WIDTH_CODES);
    } else if (!type->dtype) {
      type->base = KA_BASE_OPAQUE;
    } else if (type->dtype->size != type->size) {
      return KA_FAIL(error, "'%s' has %zu bytes in the source, but %zu in the `types` option",
                     type->dtype->name, type->size, type->dtype->size);
    }
  }
  return done;
}

bool ka_reflect(ka_plain_build *build, const ka_reflection *from, ka_error *error) {
  size_t bytes = 0;
  cl_int status = clGetProgramInfo(build->program, CL_PROGRAM_KERNEL_NAMES, 0, NULL, &bytes);
  char *names = ka_job_alloc(from->memory, bytes + 1), *rest;
  if (status == CL_SUCCESS && bytes)
    status = clGetProgramInfo(build->program, CL_PROGRAM_KERNEL_NAMES, bytes, names, NULL);
  if (status != CL_SUCCESS) return ka_cl_fail(error, "asking for a program's kernels", status);
  size_t most = 1;
  for (const char *c = names; *c; c++) most += *c == ';';
  build->kernels = ka_job_alloc(from->memory, most * sizeof *build->kernels);
  type_probe probe = {0};
  bool done = true;
  for (const char *name = strtok_r(names, ";", &rest); done && name;
       name = strtok_r(NULL, ";", &rest)) {
    ka_plain_kernel *kernel = &build->kernels[build->count++];
    kernel->entry = (ka_entry){build->device, .program = build->program};
    done = read_kernel(from, name, kernel, &probe, error);
  }
  done = done && (probe.count == 0 || resolve(build->device, from, &probe, error));
  ka_text_free(&probe.statements);
  return done;
}
