#include "gc/boehm/poisoner.h"

#include <stwlab/goroutine.h>

#include <cstring>
#include <span>

#include <stwlab/collector/verifier.h>

namespace stw::gc {

Poisoner::Poisoner(Collector& collector)
    : collector_(collector),
      capacity_(collector.pacer().most_objects()),
      objects_(rt::reserve_array<char*>(capacity_, "the checking mode")) {}

void Poisoner::note(Batch batch, std::size_t object_bytes) {
  const std::size_t count = (batch.end - batch.next) / object_bytes;
  const std::size_t first = count_.fetch_add(count, std::memory_order_relaxed);
  if (first + count > capacity_) fail("Boehm's heap has grown far past its limit");
  for (std::size_t i = 0; i < count; ++i) objects_[first + i] = batch.next + i * object_bytes;
}

void Poisoner::poison_dead(const rt::WorldStop&) {
  std::size_t survivors = 0;
  for (char* address : std::span(objects_, count_.load(std::memory_order_relaxed))) {
    const Object object = collector_.object_at(address);
    if (object.marked) {
      objects_[survivors++] = address;
    } else {
      std::memset(address, kPoison, object.bytes);
    }
  }
  count_.store(survivors, std::memory_order_relaxed);
}

}  // namespace stw::gc
