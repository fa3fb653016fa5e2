#pragma once

namespace stw::gc {

// What the checking mode fills dead objects with.
inline constexpr unsigned char kPoison = 0xdb;

}  // namespace stw::gc
