// The collectors' side of root blocks. <stwlab/detail/root_block.h> has the program's.
#pragma once

#include <stwlab/runtime/collector_support.h>

namespace stw::rt {

void visit_live_root_blocks(RangeVisitor visit);

// The root blocks' part of the snapshot that collector_support.h describes.
void begin_root_block_snapshot();
bool advance_root_block_snapshot(Shade shade);

}  // namespace stw::rt
