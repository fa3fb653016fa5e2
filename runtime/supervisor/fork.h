#pragma once

namespace stw::rt {

// Has the child of each later fork go on as a plain thread. base/forked_child.h says why.
void prepare_for_forks();

}  // namespace stw::rt
