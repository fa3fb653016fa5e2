#include <stdio.h>

void work(void);

int main(void) {
  char line[80];
  work();
  FILE* const file = fopen("data.txt", "r");
  return !file || !fgets(line, sizeof line, file) || fputs(line, stdout) < 0;
}
