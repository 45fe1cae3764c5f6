/* Decimal numerals as spreadsheets write them, whatever the process's locale. */
#ifndef MPILUA_TEXT_NUMERAL_H
#define MPILUA_TEXT_NUMERAL_H

#include <stdint.h>

#include "base/buffer.h"

typedef struct {
  char decimal;   /* '.' or ','; 0 for either, unless it might be grouping thousands */
  Span thousands; /* empty if digits are not grouped */
} Notation;

typedef enum {
  NUMERAL_SOUND,
  NUMERAL_MALFORMED,
  NUMERAL_AMBIGUOUS,
  NUMERAL_OUT_OF_RANGE,
  NUMERAL_NOT_WHOLE,
  NUMERAL_ROUNDED
} NumeralFault;

/* Correctly rounded. Takes "inf", "infinity" and "nan" too, in any letter case. */
NumeralFault numeral_to_float(const Notation *notation, Span text, double *value);

/* Exact. Takes 4.0, as pandas writes it, and 1e+05, as R does. */
NumeralFault numeral_to_integer(const Notation *notation, Span text, int64_t *value);

enum { NUMERAL_ROOM = 48 };

/* Returns the length. */
size_t numeral_of_integer(int64_t value, char text[NUMERAL_ROOM]);

/* Writes the fewest of 15 to 17 digits that read back as `value`, with a point or an exponent, and
 * returns the length. `avoids_doubt` makes 1.234 into 1.2340, which nobody takes for 1234. */
size_t numeral_of_float(double value, bool avoids_doubt, char text[NUMERAL_ROOM]);

#endif
