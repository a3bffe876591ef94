#include "cli/editor.h"

#include "support/library.h"

#include <errno.h>
#include <histedit.h>
#include <limits.h>
#include <locale.h>
#include <stdlib.h>

#define FUNCTIONS(X)                                                                               \
  X(el_init) X(el_set) X(el_source) X(el_gets) X(el_line) X(el_insertstr) X(history_init) X(history)
KA_LIBRARY(libedit, KALUA_SONAME_EDIT, FUNCTIONS)

static EditLine *editor;
static History *lines;

static struct {
  const char *prompt;
  ka_completer *complete;
  void *data;
} reading;

static const char *current_prompt(EditLine *unused) {
  (void)unused;
  return reading.prompt;
}

static unsigned char on_tab(EditLine *line_editor, int key) {
  (void)key;
  const LineInfo *line = libedit.el_line(line_editor);
  const char *listing = NULL;
  const char *insertion =
      reading.complete(reading.data, line->buffer, (int)(line->cursor - line->buffer), &listing);
  if (insertion && *insertion) {
    libedit.el_insertstr(line_editor, insertion);
    return CC_REFRESH;
  }
  if (!listing) return CC_REFRESH_BEEP;
  printf("\n%s\n", listing);
  return CC_REDISPLAY;
}

// libedit drops what its locale cannot spell, and the "C" locale cannot spell accents.
static void choose_character_set(void) {
  setlocale(LC_CTYPE, "");
  if (MB_CUR_MAX == 1) setlocale(LC_CTYPE, "C.UTF-8");
}

bool ka_editor_open(ka_error *error) {
  if (!load_libedit(error)) return false;
  choose_character_set();
  editor = libedit.el_init("kalua", stdin, stdout, stderr);
  lines = libedit.history_init();
  if (!editor || !lines) return KA_FAIL(error, "the line editor did not start");
  HistEvent event;
  libedit.history(lines, &event, H_SETSIZE, INT_MAX);
  libedit.el_set(editor, EL_HIST, libedit.history, lines);
  libedit.el_set(editor, EL_EDITOR, "emacs");
  libedit.el_set(editor, EL_SIGNAL, 1);
  libedit.el_set(editor, EL_PROMPT, current_prompt);
  libedit.el_set(editor, EL_ADDFN, "complete", "Complete a name", on_tab);
  static const char *const keys[][2] = {{"^I", "complete"},
                                        {"^R", "em-inc-search-prev"},
                                        {"^W", "ed-delete-prev-word"},
                                        {"\\e[3~", "ed-delete-next-char"},
                                        {"\\e[1~", "ed-move-to-beg"},
                                        {"\\e[4~", "ed-move-to-end"},
                                        {"\\e[1;5C", "em-next-word"},
                                        {"\\e[1;5D", "ed-prev-word"}};
  for (size_t i = 0; i < sizeof keys / sizeof *keys; i++)
    libedit.el_set(editor, EL_BIND, keys[i][0], keys[i][1], NULL);
  libedit.el_source(editor, NULL); // ~/.editrc
  return true;
}

ka_line_outcome ka_editor_read(const char *prompt, ka_completer *complete, void *data,
                               const char **line) {
  reading.prompt = prompt;
  reading.complete = complete;
  reading.data = data;
  // Keys typed between the prompt and the change of mode would be handled in the old mode.
  libedit.el_set(editor, EL_PREP_TERM, 1);
  int count;
  *line = libedit.el_gets(editor, &count);
  if (*line) return KA_LINE_READ;
  return count < 0 && errno == EINTR ? KA_LINE_CANCELLED : KA_LINE_END;
}

void ka_editor_remember(const char *line) {
  HistEvent event;
  libedit.history(lines, &event, H_ENTER, line);
}
