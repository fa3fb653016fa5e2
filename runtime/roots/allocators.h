#pragma once

#include <memory_resource>

namespace stw::rt {

// As std::pmr::new_delete_resource(), but its blocks are roots.
std::pmr::memory_resource* followed_resource();

}  // namespace stw::rt
