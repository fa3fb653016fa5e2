#include "runtime/scheduler/processor.h"

#include "runtime/scheduler/idle.h"

namespace stw::rt {

constinit std::span<Processor> processors;

void create_processors() {
  const auto count = static_cast<std::size_t>(settings.procs);
  processors = {reserve_array<Processor>(count, "Ps"), count};
  auto* const as_mutators = reserve_array<Mutator*>(count, "Ps");
  mutators = {as_mutators, count};
  for (int id = settings.procs - 1; id >= 0; --id) {
    Processor& p = processors[id];
    as_mutators[id] = &p;
    p.id = id;
    p.slice.store(1);
    if (id != 0) add_idle_processor(p);
  }
}

void* storage_of(int p) { return processors[p].storage.data(); }

}  // namespace stw::rt
