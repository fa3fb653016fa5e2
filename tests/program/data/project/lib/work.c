#include "stretch.h"

void work(void) { stretches(); }
