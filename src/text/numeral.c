/* A numeral is first reduced to its digits and a power of ten. strtod reads that form in every
 * locale, and an integer can be had from it without rounding. */
#include "text/numeral.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* The smallest float takes 1,076 characters when written out in full. */
enum { LONGEST_NUMERAL = 1200, EXPONENT_ROOM = 16, HUGE_EXPONENT = 100000 };

typedef struct {
  bool is_negative;
  char exponent_letter; /* or 0 */
  int exponent;
  int count;
  char digits[LONGEST_NUMERAL + EXPONENT_ROOM];
} Decimal;

typedef struct {
  const char *at, *end;
} Cursor;

__extension__ typedef unsigned __int128 Wide;

static bool take(Cursor *cursor, char byte) {
  bool is_there = cursor->at < cursor->end && *cursor->at == byte;
  cursor->at += is_there;
  return is_there;
}

static bool take_text(Cursor *cursor, Span text) {
  bool is_there = text.size > 0 && (size_t)(cursor->end - cursor->at) >= text.size &&
                  memcmp(cursor->at, text.data, text.size) == 0;
  if (is_there) cursor->at += text.size;
  return is_there;
}

static bool take_minus_or_plus(Cursor *cursor) {
  if (take(cursor, '-')) return true;
  take(cursor, '+');
  return false;
}

static bool is_at_digit(const Cursor *cursor) {
  return cursor->at < cursor->end && *cursor->at >= '0' && *cursor->at <= '9';
}

static int take_digits(Cursor *cursor, Decimal *decimal) {
  int count = 0;
  while (is_at_digit(cursor)) decimal->digits[decimal->count + count++] = *cursor->at++;
  decimal->count += count;
  return count;
}

static bool could_be_first_group(const Decimal *decimal) {
  return decimal->count >= 1 && decimal->count <= 3 && decimal->digits[0] != '0';
}

/* The last group has three digits. Those before it have two in India. */
static bool take_groups(Cursor *cursor, Span mark, Decimal *decimal) {
  int count = 3;
  if (could_be_first_group(decimal))
    while ((count == 2 || count == 3) && take_text(cursor, mark))
      count = take_digits(cursor, decimal);
  return count == 3;
}

static bool take_exponent(Cursor *cursor, Decimal *decimal) {
  if (!take(cursor, 'e') && !take(cursor, 'E')) return true;
  decimal->exponent_letter = cursor->at[-1];
  bool is_negative = take_minus_or_plus(cursor);
  if (!is_at_digit(cursor)) return false;
  int exponent = 0;
  for (; is_at_digit(cursor); cursor->at++)
    if (exponent < HUGE_EXPONENT) exponent = 10 * exponent + (*cursor->at - '0');
  decimal->exponent += is_negative ? -exponent : exponent;
  return true;
}

static NumeralFault parse(const Notation *notation, Span text, Decimal *decimal) {
  if (text.size > LONGEST_NUMERAL) return NUMERAL_MALFORMED;
  Cursor cursor = {text.data, (char *)text.data + text.size};
  decimal->is_negative = take_minus_or_plus(&cursor);
  decimal->count = decimal->exponent = 0;
  decimal->exponent_letter = 0;
  take_digits(&cursor, decimal);
  if (!take_groups(&cursor, notation->thousands, decimal)) return NUMERAL_MALFORMED;
  bool is_in_doubt =
      !notation->decimal && !notation->thousands.size && could_be_first_group(decimal);
  if (notation->decimal ? take(&cursor, notation->decimal)
                        : take(&cursor, '.') || take(&cursor, ','))
    decimal->exponent = -take_digits(&cursor, decimal);
  if (is_in_doubt && decimal->exponent == -3 && cursor.at == cursor.end) return NUMERAL_AMBIGUOUS;
  bool is_sound = decimal->count > 0 && take_exponent(&cursor, decimal) && cursor.at == cursor.end;
  return is_sound ? NUMERAL_SOUND : NUMERAL_MALFORMED;
}

static bool is_word(Cursor cursor, const char *word) {
  size_t size = strlen(word);
  return (size_t)(cursor.end - cursor.at) == size && strncasecmp(cursor.at, word, size) == 0;
}

static NumeralFault parse_word(Span text, double *value) {
  Cursor cursor = {text.data, (char *)text.data + text.size};
  bool is_negative = take_minus_or_plus(&cursor);
  bool is_infinite = is_word(cursor, "inf") || is_word(cursor, "infinity");
  *value = !is_infinite ? NAN : is_negative ? -INFINITY : INFINITY;
  return is_infinite || is_word(cursor, "nan") ? NUMERAL_SOUND : NUMERAL_MALFORMED;
}

static uint64_t power_of_five(int exponent) {
  uint64_t power = 1;
  while (exponent-- > 0) power *= 5;
  return power;
}

/* Quicker than strtod, for the numerals that programs write. 10^n is 5^n 2^n, and here the
 * digits and 5^n each fit 64 bits. Their product is then exact in 128, and their quotient has more
 * bits than a float, with the last set for a remainder. So the one conversion rounds correctly. */
static bool convert_quickly(const Decimal *decimal, double *value) {
  enum { MOST_DIGITS = 19, LARGEST_POWER = 27 };
  int exponent = decimal->exponent;
  if (decimal->count > MOST_DIGITS || abs(exponent) > LARGEST_POWER) return false;
  uint64_t digits = 0;
  uint64_t power = power_of_five(abs(exponent));
  for (int i = 0; i < decimal->count; i++)
    digits = 10 * digits + (uint64_t)(decimal->digits[i] - '0');
  if (exponent >= 0 || digits == 0) {
    *value = ldexp((double)((Wide)digits * power), exponent);
    return true;
  }
  int shift = 62 + __builtin_clzll(digits) - __builtin_clzll(power);
  Wide scaled = (Wide)digits << shift;
  int64_t quotient = (int64_t)(scaled / power);
  *value = ldexp((double)(quotient | ((Wide)quotient * power != scaled)), exponent - shift);
  return true;
}

NumeralFault numeral_to_float(const Notation *notation, Span text, double *value) {
  Decimal decimal;
  NumeralFault fault = parse(notation, text, &decimal);
  if (fault) return fault == NUMERAL_MALFORMED ? parse_word(text, value) : fault;
  if (!convert_quickly(&decimal, value)) {
    snprintf(decimal.digits + decimal.count, EXPONENT_ROOM, "e%d", decimal.exponent);
    *value = strtod(decimal.digits, NULL);
  }
  if (decimal.is_negative) *value = -*value;
  return isinf(*value) ? NUMERAL_OUT_OF_RANGE : NUMERAL_SOUND;
}

/* Excel saves a long identifier as it shows it, from 12 digits on: 1.23457E+11, or 4E+15. R and
 * pandas may hold one as a float, which has 15 digits for certain: 1.2345678901234568e+18. */
static bool is_rounded(const Decimal *decimal) {
  enum { DIGITS_THAT_EXCEL_SHOWS = 11 };
  int whole_digits = decimal->count + decimal->exponent;
  if (decimal->exponent_letter == 'e') return decimal->count > 1 && whole_digits > DBL_DIG;
  return decimal->exponent_letter == 'E' && decimal->exponent > 0 &&
         (decimal->count > 1 || whole_digits > DIGITS_THAT_EXCEL_SHOWS);
}

NumeralFault numeral_to_integer(const Notation *notation, Span text, int64_t *value) {
  Decimal decimal;
  NumeralFault fault = parse(notation, text, &decimal);
  if (fault) return fault;
  if (is_rounded(&decimal)) return NUMERAL_ROUNDED;
  int whole_digits = decimal.count + decimal.exponent;
  for (int i = whole_digits < 0 ? 0 : whole_digits; i < decimal.count; i++)
    if (decimal.digits[i] != '0') return NUMERAL_NOT_WHOLE;
  *value = 0;
  for (int i = 0; i < whole_digits && (i < decimal.count || *value != 0); i++) {
    int digit = i < decimal.count ? decimal.digits[i] - '0' : 0;
    if (__builtin_mul_overflow(*value, 10, value) ||
        __builtin_add_overflow(*value, decimal.is_negative ? -digit : digit, value))
      return NUMERAL_OUT_OF_RANGE;
  }
  return NUMERAL_SOUND;
}

/* Writes `digits` with a point before the last `decimals` of them, less the zeros that end those.
 */
static size_t print_fixed(bool is_negative, uint64_t digits, int decimals,
                          char text[NUMERAL_ROOM]) {
  for (; decimals > 0 && digits % 10 == 0; decimals--) digits /= 10;
  char *end = text + NUMERAL_ROOM;
  char *at = end;
  *--at = '\0';
  for (int place = 0; digits > 0 || place <= decimals; place++, digits /= 10) {
    if (place == decimals && place > 0) *--at = '.';
    *--at = (char)('0' + digits % 10);
  }
  if (is_negative) *--at = '-';
  memmove(text, at, (size_t)(end - at));
  return (size_t)(end - at) - 1;
}

size_t numeral_of_integer(int64_t value, char text[NUMERAL_ROOM]) {
  return print_fixed(value < 0, value < 0 ? -(uint64_t)value : (uint64_t)value, 0, text);
}

/* Several times as quick as snprintf, for the floats that need no exponent. Such a float times
 * 10^decimals is its mantissa times 5^decimals, which is exact in 128 bits, shifted right. */
static size_t print_quickly(double value, int digits, char text[NUMERAL_ROOM]) {
  int exponent;
  uint64_t mantissa = (uint64_t)ldexp(frexp(fabs(value), &exponent), DBL_MANT_DIG);
  int decimals = digits - 1 - (int)floor(log10(fabs(value)));
  int shift = DBL_MANT_DIG - exponent - decimals;
  Wide doubled = (Wide)mantissa * power_of_five(decimals) >> (shift - 1);
  return print_fixed(value < 0, (uint64_t)(doubled + 1) / 2, decimals, text);
}

/* Puts a point in the place of the locale's decimal mark, which may take several bytes. */
static size_t print_float(double value, int digits, char text[NUMERAL_ROOM]) {
  if (fabs(value) >= 1e-4 && fabs(value) < 1e14) return print_quickly(value, digits, text);
  size_t size = (size_t)snprintf(text, NUMERAL_ROOM, "%.*g", digits, value);
  char *mark = text + strspn(text, "-0123456789");
  if (*mark == '\0' || *mark == 'e') return size;
  size_t length = strcspn(mark, "0123456789");
  memmove(mark + 1, mark + length, strlen(mark + length) + 1);
  *mark = '.';
  return size + 1 - length;
}

static size_t append(char text[NUMERAL_ROOM], size_t size, const char *more) {
  return size + (size_t)snprintf(text + size, NUMERAL_ROOM - size, "%s", more);
}

size_t numeral_of_float(double value, bool avoids_doubt, char text[NUMERAL_ROOM]) {
  if (!isfinite(value)) return append(text, 0, isnan(value) ? "nan" : value > 0 ? "inf" : "-inf");
  Notation notation = {.decimal = avoids_doubt ? 0 : '.'};
  size_t size = 0;
  for (int digits = DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
    size = print_float(value, digits, text);
    double again;
    NumeralFault fault = numeral_to_float(&notation, (Span){text, size}, &again);
    if (fault == NUMERAL_AMBIGUOUS) {
      size = append(text, size, "0");
      fault = numeral_to_float(&notation, (Span){text, size}, &again);
    }
    if (!fault && again == value) break;
  }
  return strpbrk(text, ".e") ? size : append(text, size, ".0");
}
