#include "compiler/macro.h"

#include <stdio.h>

enum { MAX_MACRO_PARAMETERS = 256 };

typedef struct ka_macro {
  bool takes_arguments, variadic;
  bool expanding;
  int parameter_count;
  ka_word **parameters;
  ka_tokens body;
} ka_macro;

// Tokens still to be read: the input at the bottom, and above it each macro under expansion.
typedef struct frame {
  ka_tokens rest;
  ka_macro *macro;
  struct frame *below;
} frame;

typedef struct {
  ka_job *job;
  frame *top;
  int depth;
} reader;

typedef struct {
  ka_tokens raw, expanded;
  bool is_expanded;
} argument;

static void expand(ka_job *job, ka_tokens input, ka_tokens *output, int depth);

// Returns the position after the closing parenthesis.
static int read_parameters(ka_job *job, ka_macro *macro, ka_tokens line) {
  for (int i = 2; i < line.count && macro->parameter_count < MAX_MACRO_PARAMETERS; i++) {
    const ka_token *token = &line.at[i];
    if (i == 2 && ka_is(token, ")")) return i + 1;
    macro->variadic = ka_is(token, "...");
    if (!macro->variadic && token->kind != KA_TOKEN_NAME) break;
    ka_word *name = macro->variadic ? ka_intern(job, "__VA_ARGS__", 11) : token->word;
    macro->parameters =
        ka_job_grow(job, macro->parameters, macro->parameter_count, sizeof(ka_word *));
    macro->parameters[macro->parameter_count++] = name;
    if (!macro->variadic && i + 1 < line.count && ka_is(token + 1, "...")) {
      macro->variadic = true;
      i++;
    }
    if (++i < line.count && ka_is(&line.at[i], ")")) return i + 1;
    if (i == line.count || macro->variadic || !ka_is(&line.at[i], ",")) break;
  }
  ka_job_fail(job, line.at->place, "the parameter list of the macro '%s' is malformed",
              line.at->word->text);
}

void ka_macro_define(ka_job *job, ka_tokens line, ka_place place) {
  if (line.count == 0 || line.at->kind != KA_TOKEN_NAME)
    ka_job_fail(job, place, "#define needs a name");
  ka_macro *macro = ka_job_alloc(job, sizeof *macro);
  macro->takes_arguments = line.count > 1 && ka_is(&line.at[1], "(") && !line.at[1].spaced;
  ka_tokens body =
      ka_tokens_from(line, macro->takes_arguments ? read_parameters(job, macro, line) : 1);
  if (body.count && (ka_is(body.at, "##") || ka_is(&body.at[body.count - 1], "##")))
    ka_job_fail(job, place, "'##' cannot begin or end a macro");
  macro->body = body;
  line.at->word->macro = macro;
}

static const ka_token *peek(reader *in) {
  while (in->top->rest.count == 0 && in->top->macro) {
    in->top->macro->expanding = false;
    in->top = in->top->below;
  }
  return in->top->rest.count ? in->top->rest.at : NULL;
}

static bool take(reader *in, ka_token *token) {
  if (!peek(in)) return false;
  *token = *in->top->rest.at;
  in->top->rest = ka_tokens_from(in->top->rest, 1);
  token->frozen |= token->word->macro && token->word->macro->expanding;
  return true;
}

// Reads from the opening parenthesis to the closing one, if the macro takes arguments.
static argument *read_arguments(reader *in, const ka_token *name) {
  const ka_macro *macro = name->word->macro;
  int wanted = macro->parameter_count, count = 1, depth = 0;
  argument *arguments = ka_job_alloc(in->job, (size_t)(wanted + 1) * sizeof *arguments);
  if (!macro->takes_arguments) return arguments;
  in->job->token_count += wanted;
  ka_token token;
  take(in, &token);
  for (;;) {
    if (!take(in, &token))
      ka_job_fail(in->job, name->place, "the call of the macro '%s' is never closed",
                  name->word->text);
    depth += ka_is(&token, "(") - ka_is(&token, ")");
    if (depth < 0) break;
    if (depth == 0 && ka_is(&token, ",") && !(macro->variadic && count == wanted))
      count++;
    else
      ka_tokens_add(in->job, &arguments[count <= wanted ? count - 1 : wanted].raw, token);
  }
  if (wanted == 0 && count == 1 && arguments->raw.count == 0) count = 0;
  if (count != wanted && !(macro->variadic && count == wanted - 1))
    ka_job_fail(in->job, name->place, "the macro '%s' takes %d arguments, not %d", name->word->text,
                wanted, count);
  return arguments;
}

static int parameter_at(const ka_macro *macro, int position) {
  for (int i = 0; position < macro->body.count && i < macro->parameter_count; i++)
    if (macro->parameters[i] == macro->body.at[position].word) return i;
  return -1;
}

static ka_token quote(ka_job *job, const char *text, ka_token token) {
  ka_text *quoted = ka_job_buffer(job);
  ka_text_put(quoted, "\"");
  for (; *text; text++) {
    if (*text == '"' || *text == '\\') ka_text_put(quoted, "\\");
    ka_text_add(quoted, text, 1);
  }
  ka_text_put(quoted, "\"");
  token.word = ka_intern(job, ka_job_buffered(job), quoted->length);
  token.kind = KA_TOKEN_QUOTED;
  return token;
}

static ka_token stringize(ka_job *job, ka_tokens tokens, ka_token hash) {
  ka_tokens_spell(tokens, ka_job_buffer(job));
  return quote(job, ka_job_copy(job, ka_job_buffered(job), job->buffer.length), hash);
}

static void paste(ka_job *job, ka_token *left, const ka_token *right) {
  ka_text_format(ka_job_buffer(job), "%s%s", left->word->text, right->word->text);
  ka_tokens joined = ka_lex(job, ka_job_buffered(job), left->place);
  if (joined.count != 1)
    ka_job_fail(job, left->place, "'%s' and '%s' cannot be pasted into one token", left->word->text,
                right->word->text);
  *left = (ka_token){joined.at->word, left->place, joined.at->kind, .spaced = left->spaced};
}

static ka_tokens expanded(reader *in, argument *given) {
  if (!given->is_expanded) expand(in->job, given->raw, &given->expanded, in->depth + 1);
  given->is_expanded = true;
  return given->expanded;
}

// The macro's body with its arguments put in. Its own tokens take the place of the call.
static ka_tokens substitute(reader *in, const ka_token *name, argument *arguments) {
  const ka_macro *macro = name->word->macro;
  ka_tokens result = {0};
  int operand = 0; // where the left side of a `##` would start in the result
  for (int i = 0; i < macro->body.count; i++) {
    bool pasting = ka_is(&macro->body.at[i], "##");
    i += pasting;
    ka_token token = macro->body.at[i];
    token.place = name->place;
    ka_tokens piece = {&token, 1};
    int parameter = parameter_at(macro, i);
    if (ka_is(&token, "#") && parameter_at(macro, i + 1) >= 0) {
      token = stringize(in->job, arguments[parameter_at(macro, ++i)].raw, token);
    } else if (parameter >= 0) {
      bool raw = pasting || (i + 1 < macro->body.count && ka_is(&macro->body.at[i + 1], "##"));
      piece = raw ? arguments[parameter].raw : expanded(in, &arguments[parameter]);
    }

    if (!pasting) operand = result.count;
    ka_token *left = result.count > operand ? &result.at[result.count - 1] : NULL;
    if (left && macro->variadic && parameter == macro->parameter_count - 1 && ka_is(left, ",")) {
      result.count -= piece.count == 0;
    } else if (left && piece.count) {
      paste(in->job, left, piece.at);
      piece = ka_tokens_from(piece, 1);
    }
    for (int j = 0; j < piece.count; j++) {
      ka_tokens_add(in->job, &result, piece.at[j]);
      if (j == 0 && !pasting) result.at[result.count - 1].spaced = token.spaced;
    }
  }
  if (result.count) result.at->spaced = name->spaced;
  return result;
}

static ka_token resolve_place_names(ka_job *job, ka_token token) {
  if (token.word->text[0] != '_' || !token.place.file) return token;
  if (ka_is(&token, "__FILE__")) return quote(job, token.place.file->name, token);
  if (ka_is(&token, "__LINE__")) {
    char digits[16];
    snprintf(digits, sizeof digits, "%d", token.place.file->first_line + token.place.line - 1);
    token.word = ka_intern(job, digits, strlen(digits));
    token.kind = KA_TOKEN_NUMBER;
  }
  return token;
}

static void expand(ka_job *job, ka_tokens input, ka_tokens *output, int depth) {
  if (depth > KA_MAX_NESTING && input.count)
    ka_job_fail(job, input.at->place, "macro calls nest deeper than the limit of %d",
                KA_MAX_NESTING);
  frame bottom = {.rest = input};
  reader in = {job, &bottom, depth};
  for (ka_token token; take(&in, &token);) {
    ka_macro *macro = token.frozen ? NULL : token.word->macro;
    if (!macro || (macro->takes_arguments && !(peek(&in) && ka_is(peek(&in), "(")))) {
      ka_tokens_add(job, output, resolve_place_names(job, token));
      continue;
    }
    frame *call = ka_job_alloc(job, sizeof *call);
    call->rest = substitute(&in, &token, read_arguments(&in, &token));
    call->macro = macro;
    call->below = in.top;
    in.top = call;
    macro->expanding = true;
  }
}

void ka_macro_expand(ka_job *job, ka_tokens input, ka_tokens *output) {
  expand(job, input, output, 0);
}
