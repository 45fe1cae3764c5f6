/* Bytes that are read in order: from a file, or from a filter that unpacks or converts the bytes of
 * another Input. */
#ifndef MPILUA_TEXT_INPUT_H
#define MPILUA_TEXT_INPUT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { INPUT_FAILED = -1, INPUT_LEAST_ROOM = 512, INPUT_BLOCK = 64 * 1024 };

/* Reads as a sentence after the file's name: "is a folder". */
typedef struct {
  char text[320];
} Complaint;

typedef struct Input Input;
struct Input {
  /* Returns how many bytes it gave, 0 at the end, or INPUT_FAILED with a complaint. */
  int64_t (*read)(Input *input, void *out, size_t room);
  void (*release)(Input *input); /* what a filter holds beside its own memory */
  Input *from;                   /* NULL for a file */
  Complaint *complaint;
};

typedef struct {
  Input input;
  bool is_open;
  int descriptor;
  int64_t position; /* of the next read; free to be set */
  int64_t size;     /* as it was when the ranks' shares were cut */
} FileInput;

/* Returns false, for its caller to return. */
bool complain(Complaint *complaint, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* False for a file that ranks cannot share. */
bool input_measure(const char *path, int64_t *size, Complaint *complaint);

bool input_open_file(FileInput *file, const char *path, int64_t size, Complaint *complaint);
/* Ranks that saw different sizes cut different shares, and would lose text or repeat it. */
bool input_check_size(FileInput *file);
void input_close_file(FileInput *file);

/* Puts a filter of `size` zeroed bytes, which start with `methods`, on top of `*top`. NULL if there
 * is no memory. */
void *input_add_filter(Input **top, size_t size, Input methods);
/* Frees every filter, which leaves the file in `*top`. */
void input_drop_filters(Input **top);

#endif
