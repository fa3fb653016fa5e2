/* Prints its later arguments and its input, and exits with its first argument. */
#include <stdio.h>
#include <stdlib.h>

int main(int count, char** words) {
  int i;
  for (i = 2; i < count; ++i) printf("<%s>", words[i]);
  while ((i = getchar()) != EOF) putchar(i);
  return atoi(words[1]);
}
