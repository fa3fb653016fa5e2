#include <omp.h>

int main(void) {
#pragma omp parallel num_threads(2)
  if (omp_get_thread_num() == 1) {
    for (volatile long i = 0; i < 100000000;) ++i;  // the holdout
  }
}
