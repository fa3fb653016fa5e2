// The built-in collectors, in one file so that they are always listed in this order.
#include <stwlab/collector.h>

#include "gc/boehm/boehm.h"
#include "gc/concurrent/concurrent.h"
#include "gc/none/none.h"
#include "gc/parallel/parallel.h"

namespace stw::gc {

STW_COLLECTOR(Boehm, "boehm", "Boehm GC marks and sweeps while our scheduler holds the world");
STW_COLLECTOR(Parallel, "parallel", "Stop-the-world marking by the stopped Ps; lazy sweeping");
STW_COLLECTOR(Concurrent, "concurrent", "Marks beside the program, between two short stops");
STW_COLLECTOR(None, "none", "The control: stops the world and frees nothing");

}  // namespace stw::gc
