#include <omp.h>

#include "project/lib/stretch.h"

int main(void) {
#pragma omp parallel num_threads(2)
  if (omp_get_thread_num() == 1) stretches();
}
