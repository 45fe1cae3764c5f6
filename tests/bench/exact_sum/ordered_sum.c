/* usage: ordered_sum COUNT
 * Prints the processor seconds that a plain loop takes to add so many doubles in order. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

int main(int argc, char **argv) {
  size_t count = argc == 2 ? strtoul(argv[1], NULL, 10) : 0;
  double *terms = count ? malloc(count * sizeof *terms) : NULL;
  if (!terms) return 1;
  for (size_t i = 0; i < count; i++) terms[i] = 1.0 / (double)(i + 1);
  clock_t start = clock();
  double sum = 0;
  for (size_t i = 0; i < count; i++) sum += terms[i];
  volatile double result = sum; /* or the loop could move past the clock */
  printf("%.6f %g\n", (double)(clock() - start) / CLOCKS_PER_SEC, result);
  free(terms);
  return 0;
}
