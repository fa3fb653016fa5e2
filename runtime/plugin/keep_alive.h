// Keeps the optimiser from hiding a live pointer from a conservative collector.
#pragma once

namespace stw::plugin {

// Makes each pointer of the current function live for as long as any address computed from it.
void keep_bases_alive();

}  // namespace stw::plugin
