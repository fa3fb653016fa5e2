#include "runtime/scheduler/processor.h"

#include "runtime/scheduler/idle.h"

namespace stw::rt {

constinit GrowingSpan<Processor> processors;

Processor& add_processor() {
  const std::size_t id = processors.size();
  Processor& p = processors[id];
  p.id = static_cast<int>(id);
  p.slice.store(1);
  mutators[id] = &p;
  mutators.grow();
  processors.grow();
  return p;
}

void create_processors() {
  processors.use(reserve_array<Processor>(settings.procs, "Ps"));
  mutators.use(reserve_array<Mutator*>(settings.procs, "Ps"));
  const int count = settings.program ? 1 : settings.procs;
  for (int id = 0; id < count; ++id) add_processor();
  for (int id = count - 1; id > 0; --id) add_idle_processor(processors[id]);
}

int processors_in_use() { return static_cast<int>(processors.size()); }

void* storage_of(int p) { return processors[p].storage.data(); }

}  // namespace stw::rt
